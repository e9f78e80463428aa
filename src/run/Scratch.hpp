// Folders of one launch's own, for the files whose names Open MPI does not keep apart.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ESR::Run {

class Scratch {
 public:
  // Where a folder cannot be made, Open MPI keeps its default.
  explicit Scratch(bool wanted);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Through this process's environment, unless that names a folder already.
  void tellMpirun() const;

 private:
  void makeFolder(const std::string& variable, const std::filesystem::path& parent);

  std::map<std::string, std::string> folders_;  // by variable
};

}  // namespace ESR::Run
