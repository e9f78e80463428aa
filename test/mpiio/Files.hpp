#pragma once

#include <fstream>
#include <map>

#include "comm/Collectives.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {

using Hints = std::map<std::string, std::string>;

// Rank 0's directory, for all.
class Files : public testing::Test {
 protected:
  void TearDown() override { MPI_Barrier(MPI_COMM_WORLD); }

  static int open(const std::string& name, int mode, const Hints& hints, MPI_File& file,
                  MPI_Comm comm = MPI_COMM_WORLD) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
    const int code = MPI_File_open(comm, name.c_str(), mode, info, &file);
    MPI_Info_free(&info);
    return code;
  }

  MPI_File openCached(Hints hints = {}, int mode = MPI_MODE_RDWR | MPI_MODE_CREATE,
                      MPI_Comm comm = MPI_COMM_WORLD) const {
    hints["esr_cache_directory"] = pools;
    MPI_File file = MPI_FILE_NULL;
    EXPECT_EQ(open(path, mode, hints, file, comm), MPI_SUCCESS);
    return file;
  }

  // Collective.
  static std::string contentsOf(const std::string& name) {
    MPI_Barrier(MPI_COMM_WORLD);
    std::ostringstream text;
    text << std::ifstream(name).rdbuf();
    MPI_Barrier(MPI_COMM_WORLD);
    return text.str();
  }

  Scratch scratch;
  std::string folder = broadcast(MPI_COMM_WORLD, 0, scratch.path);
  std::string path = folder + "/file";
  std::string pools = folder + "/pools";
};

}  // namespace ESR::Test
