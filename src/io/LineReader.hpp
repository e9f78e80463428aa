// Reads a text file, compressed or not, as lines of blank-separated fields.
#pragma once

#include <climits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "Unpacked.hpp"

namespace ESR {

// All errors are InvalidInput, and name the file and the line.
class LineReader {
 public:
  explicit LineReader(std::string path, Member member = Member::Matrix);

  // Some of what follows the current line, whether or not it is text.
  std::string_view ahead();

  // See Unpacked.
  std::optional<long long> plainSize() const { return file_->plainSize(); }
  // Of such a file. Leaves only those of the lines to come that begin in one of so many equal
  // parts. Errors then have wrong line numbers.
  void keepPart(int part, int parts);

  // False at the end of the file.
  bool next();
  // Without a byte-order mark, and without blanks at the end.
  std::string_view line() const { return line_; }
  const std::vector<std::string_view>& fields() const { return fields_; }

  long long integer(std::size_t field, const char* what, long long least, long long most) const;
  double real(std::size_t field) const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  bool readLine();
  long long offset() const { return afterUnread_ - static_cast<long long>(unread_.size()); }

  std::string path_;
  std::unique_ptr<Unpacked> file_;
  std::string_view unread_;
  long long afterUnread_ = 0;  // as an offset in the file
  long long end_ = LLONG_MAX;  // where no more lines begin
  long long lineNumber_ = 0;
  std::string line_;
  std::vector<std::string_view> fields_;
};

}  // namespace ESR
