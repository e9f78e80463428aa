// Reads a text file, compressed or not, as lines of blank-separated fields.
#pragma once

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

  std::string path_;
  std::unique_ptr<Unpacked> file_;
  std::string_view unread_;
  long long lineNumber_ = 0;
  std::string line_;
  std::vector<std::string_view> fields_;
};

}  // namespace ESR
