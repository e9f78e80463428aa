// Output files that are whole or untouched. An empty path means no file, and all errors are
// InvalidInput.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace ESR {

// Tells one file from any other that has had its name: the inode, the size and the time.
using FileStamp = std::array<long long, 4>;

// Nothing if there is no such file.
std::optional<FileStamp> stampOf(const std::string& path);

// The next contents of a file. Where the file system allows it they have no name until publish(),
// so that a killed process leaves nothing behind.
class Draft {
 public:
  using Writer = std::function<void(std::ostream&)>;

  // One that is `shared` has a name from the start, by which others may write parts of it.
  explicit Draft(std::string path, bool shared = false);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const std::string& name() const { return name_; }
  // Throws if there is no room for so many.
  void reserve(std::size_t bytes);
  // Returns once they are on the disk. A device or a pipe has no draft, and calls `writer` in
  // publish().
  void write(const Writer& writer);
  // What stampOf() will give after publish(). Nothing for a device or a pipe.
  std::optional<FileStamp> stamp() const;
  // Takes the place of the file, with its mode, and returns once that is on the disk too.
  void publish();

 private:
  void create(bool shared);
  void link();
  void check(bool succeeded) const;

  std::string path_;
  std::string target_;  // after symbolic links; empty for a device or a pipe
  std::string name_;    // the draft's own, while it has one
  int descriptor_ = -1;
  Writer deferred_;
};

// Into the shared draft of `path` that has this name. Returns once they are on the disk.
using TextAtOffset = std::pair<long long, std::string>;
void writeParts(const std::string& name, const std::string& path,
                const std::vector<TextAtOffset>& parts);

// Those that killed writers of the file have left.
void removeDrafts(const std::string& path);

// Tries all but the last step of replaceFile(), so that a long solve is not wasted.
void checkWritable(const std::string& path, std::size_t bytes = 1);

void replaceFile(const std::string& path, const Draft::Writer& write);

// Such as /dev/stdout or a named pipe, which is written to and not replaced.
bool isStream(const std::string& path);

// Through links of either kind, and whether or not it exists yet.
bool areOneFile(const std::string& first, const std::string& second);

}  // namespace ESR
