#include "LineReader.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

std::string quoted(std::string_view field) {
  constexpr std::size_t longest = 40;
  std::string text(field.substr(0, longest));
  std::replace_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + text + (field.size() > longest ? "...'" : "'");
}

}  // namespace

LineReader::LineReader(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!file_) throw InvalidInput(path_ + ": " + std::strerror(errno));
}

bool LineReader::readLine() {
  constexpr std::size_t longest = std::size_t{1} << 20U;
  line_.clear();
  ++lineNumber_;
  int letter = 0;
  while ((letter = gzgetc(file_.get())) != -1 && letter != '\n' && letter != '\r') {
    line_ += static_cast<char>(letter);
    if (line_.size() > longest) fail("the line is longer than 1 MiB");
  }
  if (letter == '\r') {
    if (const int next = gzgetc(file_.get()); next != '\n') gzungetc(next, file_.get());
  }
  if (letter != -1) return true;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) fail(std::strerror(errno));
  if (error != Z_OK) fail("the compressed data is damaged or ends early");
  return !line_.empty();
}

bool LineReader::next() {
  if (!readLine()) return false;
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
  std::string text(fields_.at(field));
  // Fortran writes the exponent of a double with D.
  std::replace_if(text.begin(), text.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (end != text.c_str() + text.size() || !std::isfinite(value) ||
      text.find_first_of("xX") != std::string::npos) {
    fail(quoted(fields_[field]) + " is not a finite decimal number");
  }
  return value;
}

void LineReader::fail(const std::string& cause) const {
  throw InvalidInput(path_ + ", line " + std::to_string(lineNumber_) + ": " + cause);
}

}  // namespace ESR
