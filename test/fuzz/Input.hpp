// The readers take paths, so a fuzzer's input becomes a file.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace ESR::Test {

class InputFile {
 public:
  explicit InputFile(const std::string& name)
      : path_(std::filesystem::temp_directory_path() / ("esr-fuzz." + std::to_string(getpid())) /
              name) {
    std::filesystem::create_directories(path_.parent_path());
  }
  ~InputFile() {
    std::error_code ignored;
    std::filesystem::remove_all(path_.parent_path(), ignored);
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::filesystem::path& holding(const void* data, std::size_t size) const {
    std::ofstream(path_).write(static_cast<const char*>(data), static_cast<std::streamsize>(size));
    return path_;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace ESR::Test
