#include "OutputFile.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannotWrite(const std::string& path, int error) {
  throw InvalidInput("cannot write " + path + ": " + std::strerror(error));
}

// Such as /dev/stdout or a named pipe, which must be written and not replaced.
bool isSpecial(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

// Follows a symbolic link, so that the link survives.
fs::path targetOf(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) cannotWrite(path, error.value());
  return target;
}

}  // namespace

void checkWritable(const std::string& path) {
  if (path.empty() || isSpecial(path)) return;
  const fs::path target = targetOf(path);
  if (fs::is_directory(target)) cannotWrite(path, EISDIR);
  if (access((target.parent_path() / "").c_str(), W_OK | X_OK) != 0) cannotWrite(path, errno);
  if (fs::exists(target) && access(target.c_str(), W_OK) != 0) cannotWrite(path, errno);
}

void replaceFile(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (path.empty()) return;
  const bool direct = isSpecial(path);
  const std::string target = direct ? path : targetOf(path).string();
  const std::string draft = direct ? path : target + ".part" + std::to_string(getpid());
  std::ofstream file(draft);
  if (file) write(file);
  file.close();
  if (file && (direct || std::rename(draft.c_str(), target.c_str()) == 0)) return;
  const int error = errno;
  if (!direct) std::remove(draft.c_str());
  cannotWrite(path, error);
}

}  // namespace ESR
