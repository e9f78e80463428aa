#include "Launcher.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

std::string scratchIn(const std::string& directory) {
  std::string path = std::filesystem::absolute(directory) / "esr-bench.XXXXXX";
  if (mkdtemp(path.data()) == nullptr)
    throw InvalidInput("cannot write in " + directory + ": " + std::strerror(errno));
  return path;
}

void runToEnd(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t process = 0;
  const int error =
      posix_spawn(&process, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot run " + words[0] + ": " + std::strerror(error));
  waitpid(process, nullptr, 0);
}

}  // namespace

Launcher::Launcher(const BenchOptions& options) {
  names_["{matrix}"] = options.matrixFile;
  names_["{slow}"] = scratchIn(options.slowDirectory);
  try {
    names_["{fast}"] = scratchIn(options.fastDirectory);
  } catch (const InvalidInput&) {
    std::filesystem::remove(names_["{slow}"]);
    throw;
  }
}

Launcher::~Launcher() {
  std::error_code ignored;
  for (const char* name : {"{fast}", "{slow}"}) std::filesystem::remove_all(names_[name], ignored);
}

Json Launcher::contend(int ranks, const std::string& problem, const Contender& contender,
                       int half) {
  names_["{half}"] = std::to_string(half);
  return run(ranks, problem, contender);
}

double Launcher::memoryBandwidth(int ranks) {
  return run(ranks, "bandwidth", {}).at("bytes_per_second");
}

Json Launcher::run(int ranks, const std::string& problem, const Contender& contender) {
  const std::string command = problem + " " + contender.options;
  const int threads = contender.threaded ? ranks : 1;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  const std::string report = names_["{fast}"] + "/report.json";
  const std::string log = names_["{fast}"] + "/log";
  std::vector<std::string> words{
      self.parent_path() / "esr-run",
      "-n",
      std::to_string(ranks / threads + contender.extraRanks),
      "--threads=" + std::to_string(threads),
      "-x",
      std::string("PMEM_IS_PMEM_FORCE=") + (contender.flushCacheLines ? "1" : "0"),
      "--",
      self};
  std::istringstream options(command);
  for (std::string word; options >> word; words.push_back(word)) {
    for (const auto& [name, value] : names_) {
      if (const std::size_t at = word.find(name); at != std::string::npos)
        word.replace(at, name.size(), value);
    }
  }
  words.push_back("--report=" + report);
  std::filesystem::remove(report);
  runToEnd(words, log);
  if (std::ifstream file(report); file) return Json::parse(file);
  std::ostringstream output;
  output << std::ifstream(log).rdbuf();
  throw std::runtime_error("esr " + command + " has failed:\n" + output.str());
}

}  // namespace ESR
