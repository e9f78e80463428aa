#include "Files.hpp"

#include <filesystem>

#include "ESR_Errors.hpp"
#include "io/OutputFile.hpp"
#include "io/Unpacked.hpp"

namespace ESR {
namespace {

struct NamedFile {
  const char* option;
  std::string path;

  std::string text() const { return option + path; }
};

std::vector<NamedFile> inputsOf(const SolveOptions& options) {
  return {{"--matrix=", options.matrixFile},
          {"--rhs=", options.rhsFile},
          {"--params=", options.parameterFile}};
}

}  // namespace

void checkInputs(const SolveOptions& options, int ranks) {
  for (const NamedFile& input : inputsOf(options)) {
    std::error_code ignored;
    // mpirun passes on none of the shell's descriptors, and their numbers may mean others here.
    const bool launched = std::getenv("OMPI_COMM_WORLD_RANK") != nullptr;
    if (launched && input.path.rfind("/dev/fd/", 0) == 0 &&
        (ranks > 1 || !std::filesystem::exists(input.path, ignored))) {
      throw InvalidInput(input.path +
                         ": it is a pipe of the shell's, which does not reach the ranks. Save it "
                         "to a file, which may be compressed");
    }
    if (ranks > 1 && isPipe(input.path)) {
      throw InvalidInput(input.path +
                         ": it is a pipe, but each rank must read all of it. Save it to a file, "
                         "which may be compressed");
    }
  }
}

void checkOutputs(const SolveOptions& options) {
  std::vector<NamedFile> taken;
  for (const NamedFile& input : inputsOf(options)) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(input.path, ignored)) taken.push_back(input);
  }
  for (const NamedFile& output :
       {NamedFile{"--out=", options.solutionFile}, NamedFile{"--report=", options.reportFile},
        NamedFile{"--events=", options.eventFile}, NamedFile{"--plot=", options.plotFile}}) {
    if (output.path.empty()) continue;
    for (const NamedFile& other : taken) {
      if (areOneFile(output.path, other.path))
        throw InvalidInput(output.text() + " would overwrite " + other.text());
    }
    checkWritable(output.path);
    if (!isStream(output.path)) taken.push_back(output);
  }
}

}  // namespace ESR
