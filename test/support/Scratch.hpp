#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace ESR::Test {

// A directory that goes with the object.
struct Scratch {
  Scratch() { EXPECT_NE(mkdtemp(path.data()), nullptr); }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::string path = testing::TempDir() + "esr-test.XXXXXX";
};

}  // namespace ESR::Test
