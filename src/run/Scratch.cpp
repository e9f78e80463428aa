#include "Scratch.hpp"

#include <cstdlib>

namespace ESR::Run {

Scratch::Scratch(bool wanted) {
  if (!wanted) return;
  // mpirun names its folder after its process id, and will not start if one that was killed has
  // left such a folder behind.
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  if (!error) makeFolder("PRTE_MCA_prte_tmpdir_base", temporary);
  // Shared memory is named after 16 bits of a hash of that id, so two jobs may use each other's.
  makeFolder("OMPI_MCA_btl_sm_backing_directory", "/dev/shm");
}

Scratch::~Scratch() {
  std::error_code ignored;
  for (const auto& [variable, folder] : folders_) std::filesystem::remove_all(folder, ignored);
}

void Scratch::tellMpirun() const {
  for (const auto& [variable, folder] : folders_) setenv(variable.c_str(), folder.c_str(), 0);
}

void Scratch::makeFolder(const std::string& variable, const std::filesystem::path& parent) {
  std::string folder = (parent / "esr-run.XXXXXX").string();
  if (mkdtemp(folder.data()) != nullptr) folders_[variable] = folder;
}

}  // namespace ESR::Run
