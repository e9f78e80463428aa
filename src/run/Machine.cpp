#include "Machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

namespace ESR::Run {
namespace {

using Path = std::filesystem::path;

// Where Open MPI and PRRTE keep their settings.
std::vector<Path> settingsFolders() {
  std::vector<Path> folders{"/etc", "/etc/openmpi", "/etc/prte", "/etc/prrte"};
  std::error_code error;
  folders.push_back(std::filesystem::canonical(ESR_MPIRUN, error).parent_path() / "../etc");
  for (const auto& [variable, below] : {std::pair{"PRTE_SYSCONFDIR", ""},
                                        {"OPAL_SYSCONFDIR", ""},
                                        {"PRTE_PREFIX", "etc"},
                                        {"OPAL_PREFIX", "etc"},
                                        {"HOME", ".prte"},
                                        {"HOME", ".openmpi"}}) {
    if (const char* value = std::getenv(variable)) folders.push_back(Path(value) / below);
  }
  return folders;
}

std::string textOf(const Path& path) {
  std::string text;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) text += line.substr(0, line.find('#')) + '\n';
  return text;
}

bool fileNamesAnotherHost(const Path& path) {
  std::istringstream lines(textOf(path));
  for (std::string line; std::getline(lines, line);) {
    std::string host;
    std::istringstream(line) >> host;
    if (!host.empty() && host != "localhost" && host != "127.0.0.1" && host != nameOfThisMachine())
      return true;
  }
  return false;
}

// `text` holds settings as NAME=VALUE or NAME VALUE.
bool settingsNameHosts(const std::string& text) {
  static const std::regex setting(
      R"((default_hostfile|default_dash_host|rankfile|rank_file_path)[ \t=:]+"?([^\s"]+))",
      std::regex::icase);
  for (std::sregex_iterator match(text.begin(), text.end(), setting), end; match != end; ++match) {
    const std::string value = (*match)[2];
    if (value != "none" && ((*match)[1] != "default_hostfile" || fileNamesAnotherHost(value)))
      return true;
  }
  return false;
}

}  // namespace

std::string nameOfThisMachine() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string allSettings(const Options& options) {
  std::string text;
  for (const std::string& word : options.mpirunOptions) text += word + ' ';
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string entry = *variable;
    if (entry.rfind("PRTE_MCA_", 0) == 0 || entry.rfind("OMPI_MCA_", 0) == 0) text += '\n' + entry;
  }
  for (const Path& folder : settingsFolders()) {
    for (const char* name : {"mca-params.conf", "prte-mca-params.conf", "openmpi-mca-params.conf"})
      text += '\n' + textOf(folder / name);
  }
  return text;
}

bool runsOnThisMachine(const Options& options) {
  for (const char* variable : {"SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "COBALT_JOBID",
                               "LSB_JOBID", "PE_HOSTFILE", "FLUX_URI"}) {
    if (std::getenv(variable) != nullptr) return false;
  }
  if (options.mentions({"H", "host", "hostfile", "machinefile", "default-hostfile", "add-host",
                        "add-hostfile", "rankfile", "rf", "app", "dvm"}))
    return false;
  for (const Path& folder : settingsFolders()) {
    if (fileNamesAnotherHost(folder / "prte-default-hostfile") ||
        fileNamesAnotherHost(folder / "openmpi-default-hostfile"))
      return false;
  }
  return !settingsNameHosts(allSettings(options));
}

}  // namespace ESR::Run
