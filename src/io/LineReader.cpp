#include "LineReader.hpp"

#include <algorithm>
#include <charconv>

#include "ESR_Errors.hpp"
#include "Numbers.hpp"

namespace ESR {
namespace {

std::string quoted(std::string_view field) {
  constexpr std::size_t longest = 40;
  std::string text(field.substr(0, longest));
  std::replace_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + text + (field.size() > longest ? "...'" : "'");
}

}  // namespace

LineReader::LineReader(std::string path, Member member) : path_(std::move(path)) {
  try {
    file_ = std::make_unique<Unpacked>(path_, member);
    unread_ = file_->read();
    afterUnread_ = static_cast<long long>(unread_.size());
  } catch (const UnreadableFile& error) {
    throw InvalidInput(path_ + ": " + error.what());
  }
}

std::string_view LineReader::ahead() try {
  if (!unread_.empty()) return unread_;
  unread_ = file_->read();
  afterUnread_ += static_cast<long long>(unread_.size());
  return unread_;
} catch (const UnreadableFile& error) {
  fail(error.what());
}

bool LineReader::readLine() {
  constexpr std::size_t longest = std::size_t{1} << 20U;
  const auto endsLine = [](char c) { return c == '\n' || c == '\r'; };
  line_.clear();
  ++lineNumber_;
  while (!ahead().empty()) {
    const std::size_t length =
        std::find_if(unread_.begin(), unread_.end(), endsLine) - unread_.begin();
    line_ += unread_.substr(0, length);
    unread_.remove_prefix(length);
    if (line_.size() > longest) fail("the line is longer than 1 MiB");
    if (unread_.empty()) continue;
    const char end = unread_.front();
    unread_.remove_prefix(1);
    if (end == '\r' && ahead().substr(0, 1) == "\n") unread_.remove_prefix(1);
    return true;
  }
  return !line_.empty();
}

void LineReader::keepPart(int part, int parts) {
  const long long first = offset();
  const long long length = (plainSize().value() - first + parts - 1) / parts;
  end_ = first + (part + 1) * length;
  // The byte before the part ends a line, or belongs to one that an earlier part has.
  afterUnread_ = first + part * length - 1;
  unread_ = {};
  file_->seek(afterUnread_);
  readLine();
}

bool LineReader::next() {
  if (offset() >= end_ || !readLine()) return false;
  constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
  if (lineNumber_ == 1 && line_.rfind(byteOrderMark, 0) == 0) line_.erase(0, byteOrderMark.size());
  if (line_.find('\0') != std::string::npos) fail("this is not text in ASCII or UTF-8");
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!line_.empty() && blank(line_.back())) line_.pop_back();
  fields_.clear();
  for (const char *at = line_.data(), *end = at + line_.size();;) {
    const char* first = std::find_if_not(at, end, blank);
    if (first == end) return true;
    at = std::find_if(first, end, blank);
    fields_.emplace_back(first, at - first);
  }
}

long long LineReader::integer(std::size_t field, const char* what, long long least,
                              long long most) const {
  std::string_view text = fields_.at(field);
  if (text.size() > 1 && text.front() == '+') text.remove_prefix(1);
  long long value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    fail(std::string(what) + " is " + quoted(fields_[field]) +
         ", but must be a whole number from " + std::to_string(least) + " to " +
         std::to_string(most));
  }
  return value;
}

double LineReader::real(std::size_t field) const {
  const std::optional<double> value = parseReal(fields_.at(field));
  if (!value) fail(quoted(fields_[field]) + " is not a finite decimal number");
  return *value;
}

void LineReader::fail(const std::string& cause) const {
  throw InvalidInput(path_ + ", line " + std::to_string(lineNumber_) + ": " + cause);
}

}  // namespace ESR
