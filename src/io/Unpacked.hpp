// The bytes of an input file, which may be compressed, an archive, or both.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct archive;
struct gzFile_s;

namespace ESR {

// SuiteSparse's archives hold NAME/NAME.mtx, and beside it others such as NAME/NAME_b.mtx.
enum class Member { Matrix, RightHandSide };

// It does not name the file.
struct UnreadableFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// All errors are UnreadableFile.
class Unpacked {
 public:
  // Of an archive, reads the `wanted` member, or else the only one.
  Unpacked(const std::string& path, Member wanted);

  // Valid until the next call, and empty at the end.
  std::string_view read();

  // Nothing unless it is a regular file, and neither compressed nor an archive.
  std::optional<long long> plainSize() const;
  // Of such a file. read() goes on from there.
  void seek(long long offset) { offset_ = offset; }

 private:
  void open(const std::string& path);
  bool nextFile(std::string& name);
  [[noreturn]] void fail() const;

  std::vector<char> packed_;
  std::vector<char> unpacked_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  int descriptor_ = -1;  // which file_ owns
  std::optional<long long> offset_;
  bool ended_ = false;
};

// Whether what one reader takes from it is gone for the next.
bool isPipe(const std::string& path);

}  // namespace ESR
