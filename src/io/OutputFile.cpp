#include "OutputFile.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>
#include <vector>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannotWrite(const std::string& path, int error) {
  throw InvalidInput("cannot write " + path + ": " + std::strerror(error));
}

class DescriptorBuffer final : public std::streambuf {
 public:
  explicit DescriptorBuffer(int descriptor) : descriptor_(descriptor), bytes_(1U << 16U) {
    setp(bytes_.data(), bytes_.data() + bytes_.size());
  }
  int error() const { return error_; }

 private:
  int sync() override {
    for (const char* at = pbase(); at < pptr() && error_ == 0;) {
      const ssize_t written = ::write(descriptor_, at, pptr() - at);
      if (written >= 0) at += written;
      if (written < 0 && errno != EINTR) error_ = errno;
    }
    setp(pbase(), epptr());
    return error_ == 0 ? 0 : -1;
  }
  int_type overflow(int_type letter) override {
    if (sync() != 0) return traits_type::eof();
    return letter == traits_type::eof() ? 0 : traits_type::to_int_type(sputc(letter));
  }

  int descriptor_;
  int error_ = 0;
  std::vector<char> bytes_;
};

void writeTo(int descriptor, const std::string& path, const Draft::Writer& writer) {
  DescriptorBuffer buffer(descriptor);
  std::ostream stream(&buffer);
  writer(stream);
  if (buffer.pubsync() != 0) cannotWrite(path, buffer.error());
}

// The shell may have opened a file for it. -1 for any other path.
int standardStreamAt(const std::string& path) {
  struct stat file{};
  struct stat stream{};
  if (stat(path.c_str(), &file) != 0) return -1;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev &&
        stream.st_ino == file.st_ino)
      return descriptor;
  }
  return -1;
}

int openStream(const std::string& path) {
  const int standard = standardStreamAt(path);
  return standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
                       : open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

// Follows a symbolic link, even to a file that is not there yet, so that the link survives.
fs::path targetOf(const std::string& path) {
  constexpr int mostLinks = 40;
  std::error_code error;
  fs::path target = fs::absolute(path);
  for (int links = 0; fs::is_symlink(target, error); ++links) {
    if (links == mostLinks) cannotWrite(path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  const fs::path directory = fs::canonical(target.parent_path(), error);
  if (error) cannotWrite(path, error.value());
  return directory / target.filename();
}

FileStamp stampFrom(const struct stat& file) {
  return {static_cast<long long>(file.st_ino), file.st_size, file.st_mtim.tv_sec,
          file.st_mtim.tv_nsec};
}

std::string pathOfDescriptor(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

// Short, as the target's own name may be as long as a name can be.
std::string draftBeside(const fs::path& target) {
  const std::size_t hash = std::hash<std::string>()(target.filename());
  return target.parent_path() / (".esr-draft-" + std::to_string(hash) + "-");
}

void removeDraftsOf(const fs::path& target) {
  const std::string prefix = draftBeside(target);
  std::error_code error;
  for (fs::directory_iterator file(target.parent_path(), error);
       !error && file != fs::directory_iterator(); file.increment(error)) {
    if (file->path().string().rfind(prefix, 0) == 0) unlink(file->path().c_str());
  }
}

void checkReplaceable(const std::string& path) {
  const fs::path target = targetOf(path);
  struct stat file{};
  struct stat directory{};
  const int descriptor = open(target.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) return;
  if (descriptor < 0) cannotWrite(path, errno);
  fstat(descriptor, &file);
  close(descriptor);
  // In a directory such as /tmp, only an owner may rename over a file.
  const uid_t user = geteuid();
  if (stat(target.parent_path().c_str(), &directory) == 0 && (directory.st_mode & S_ISVTX) != 0 &&
      user != 0 && user != file.st_uid && user != directory.st_uid)
    cannotWrite(path, EPERM);
}

void checkStream(const std::string& path) {
  std::error_code ignored;
  // To open and close a named pipe would tell its reader that all has been written.
  if (standardStreamAt(path) < 0 && fs::is_fifo(path, ignored)) {
    if (access(path.c_str(), W_OK) != 0) cannotWrite(path, errno);
    return;
  }
  const int descriptor = openStream(path);
  if (descriptor < 0) cannotWrite(path, errno);
  const int error = ::write(descriptor, "", 0) == 0 ? 0 : errno;
  close(descriptor);
  if (error != 0) cannotWrite(path, error);
}

}  // namespace

std::optional<FileStamp> stampOf(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return std::nullopt;
  return stampFrom(file);
}

bool isStream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || standardStreamAt(path) >= 0;
}

bool areOneFile(const std::string& first, const std::string& second) {
  std::error_code ignored;
  if (fs::exists(first, ignored) || fs::exists(second, ignored))
    return fs::equivalent(first, second, ignored);
  const fs::path one = targetOf(first);
  const fs::path other = targetOf(second);
  return one.filename() == other.filename() &&
         fs::equivalent(one.parent_path(), other.parent_path(), ignored);
}

Draft::Draft(std::string path, bool shared) : path_(std::move(path)) {
  if (path_.empty() || isStream(path_)) return;
  target_ = targetOf(path_);
  create(shared);
}

Draft::~Draft() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!name_.empty()) unlink(name_.c_str());
}

void Draft::create(bool shared) {
  struct stat old{};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  const mode_t mode = replaces ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  if (!shared)
    descriptor_ =
        open(fs::path(target_).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  // NFS has no files without a name, and without /proc they cannot be given one.
  if (descriptor_ < 0 || access(pathOfDescriptor(descriptor_).c_str(), F_OK) != 0) {
    if (descriptor_ >= 0) close(descriptor_);
    const std::string name = draftBeside(target_) + std::to_string(std::random_device()());
    descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    check(descriptor_ >= 0);
    name_ = name;
  }
  if (!replaces) return;
  // As far as this user may, and the file system can.
  [[maybe_unused]] const bool kept = fchown(descriptor_, old.st_uid, old.st_gid) == 0 ||
                                     fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) == 0;
  fchmod(descriptor_, mode);
}

void Draft::reserve(std::size_t bytes) {
  // Going beyond this limit would end the process with SIGXFSZ.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) cannotWrite(path_, EFBIG);
  const int error = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes));
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) cannotWrite(path_, error);
}

void Draft::write(const Writer& writer) {
  if (target_.empty()) {
    deferred_ = writer;
    return;
  }
  writeTo(descriptor_, path_, writer);
  check(fsync(descriptor_) == 0 || errno == EINVAL);
}

std::optional<FileStamp> Draft::stamp() const {
  struct stat file{};
  if (target_.empty() || fstat(descriptor_, &file) != 0) return std::nullopt;
  return stampFrom(file);
}

// A link cannot replace a file, so then the whole draft has a name for an instant. That name is
// always the same, and the next writer removes what a kill has left under it.
void Draft::link() {
  const auto linkAs = [&](const std::string& name) {
    return linkat(AT_FDCWD, pathOfDescriptor(descriptor_).c_str(), AT_FDCWD, name.c_str(),
                  AT_SYMLINK_FOLLOW) == 0;
  };
  const std::string name = draftBeside(target_);
  unlink(name.c_str());
  if (linkAs(target_)) return;
  check(errno == EEXIST && linkAs(name));
  name_ = name;
}

void Draft::publish() {
  if (path_.empty()) return;
  if (target_.empty()) {
    descriptor_ = openStream(path_);
    check(descriptor_ >= 0);
    writeTo(descriptor_, path_, deferred_);
    close(std::exchange(descriptor_, -1));
    return;
  }
  const bool hadName = !name_.empty();
  if (!hadName) link();
  check(name_.empty() || rename(name_.c_str(), target_.c_str()) == 0);
  name_.clear();
  if (hadName) removeDraftsOf(target_);
  // A directory may allow writing but not reading.
  const int directory = open(fs::path(target_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (directory < 0) return;
  const int error = fsync(directory) == 0 || errno == EINVAL ? 0 : errno;
  close(directory);
  if (error != 0) cannotWrite(path_, error);
}

void Draft::check(bool succeeded) const {
  if (!succeeded) cannotWrite(path_, errno);
}

void writeParts(const std::string& name, const std::string& path,
                const std::vector<TextAtOffset>& parts) {
  // Without O_DSYNC an NFS client widens a write to whole pages, over another node's part.
  const int descriptor = open(name.c_str(), O_WRONLY | O_DSYNC | O_CLOEXEC);
  if (descriptor < 0) cannotWrite(path, errno);
  int error = 0;
  for (const auto& [offset, text] : parts) {
    for (std::size_t done = 0; done < text.size() && error == 0;) {
      const ssize_t written = pwrite(descriptor, text.data() + done, text.size() - done,
                                     static_cast<off_t>(offset + done));
      if (written >= 0) done += written;
      if (written < 0 && errno != EINTR) error = errno;
    }
  }
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error != 0) cannotWrite(path, error);
}

void removeDrafts(const std::string& path) {
  if (!path.empty() && !isStream(path)) removeDraftsOf(targetOf(path));
}

void checkWritable(const std::string& path, std::size_t bytes) {
  if (path.empty()) return;
  if (isStream(path)) return checkStream(path);
  checkReplaceable(path);
  Draft(path).reserve(bytes);
}

void replaceFile(const std::string& path, const Draft::Writer& write) {
  Draft draft(path);
  draft.write(write);
  draft.publish();
}

}  // namespace ESR
