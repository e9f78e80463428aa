#include "Options.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <stdexcept>

#include "Machine.hpp"

namespace ESR::Run {

const char* const usage =
    R"(usage: esr-run -n N [OPTIONS] [mpirun options] -- PROGRAM [ARGUMENTS...]

Runs a program that uses ESR on N ranks, with MPI's fault tolerance turned on.

  --threads=T           give each rank T OpenMP threads, and cores unless mpirun is told how to bind
  --restarts=K          launch again up to K times if lost processes end the job (0)
  --recovery-timeout=S  end the job if a recovery shows no progress for S seconds (300)
  --silence-timeout=S   take a rank for dead that is stopped or frozen for S seconds; 0 never (300)
  --finish-timeout=S    after a failure, end the job S seconds after all have called MPI_Finalize,
                        which may hang; this limits the work that follows that call too (10)

The exit status is the program's own if every rank that it needed has finished, 2 for a bad
command line, and otherwise 3. MPI_Abort, or an exit without MPI_Finalize, ends the job with that
rank's status. SIGTERM lets a solve with pools save its work, and a second signal ends the job.
)";

const bool mpiHasUlfm = ESR_MPI_HAS_ULFM != 0;

namespace {

template <class Number>
Number parseNumber(const std::string& option, const std::string& text, Number least) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !(value >= least)) {
    throw std::invalid_argument(option + " cannot be '" + text + "'; see esr-run --help");
  }
  return value;
}

// Without its dashes and value. Empty if the word is no option.
std::string nameOfOption(const std::string& word) {
  const std::size_t dashes = word.find_first_not_of('-');
  if (dashes == 0 || dashes == std::string::npos) return {};
  return word.substr(dashes, word.find('=') - dashes);
}

}  // namespace

bool Options::mentions(const std::vector<std::string>& names) const {
  return std::any_of(mpirunOptions.begin(), mpirunOptions.end(), [&](const std::string& option) {
    return std::find(names.begin(), names.end(), nameOfOption(option)) != names.end();
  });
}

bool Options::usesUlfm() const {
  std::string words;
  for (const std::string& word : mpirunOptions) words += word + '=';
  for (const char* off : {"-with-ft=no=", "-with-ft=false=", "-with-ft=0="}) {
    if (words.find(off) != std::string::npos) return false;
  }
  return mpiHasUlfm;
}

Options parseOptions(const std::vector<std::string>& arguments) {
  Options options;
  const auto separator = std::find(arguments.begin(), arguments.end(), "--");
  for (auto next = arguments.begin(); next != separator;) {
    const std::string& argument = *next++;
    const std::size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals);
    const auto value = [&] {
      if (equals != std::string::npos) return argument.substr(equals + 1);
      return next != separator ? *next++ : std::string();
    };
    if (name == "-h" || name == "--help") {
      options.help = true;
      return options;
    }
    if (name == "-n" || name == "-np" || name == "--np") {
      options.ranks = parseNumber(name, value(), 1);
    } else if (name == "--threads") {
      options.threads = parseNumber(name, value(), 1);
    } else if (name == "--restarts") {
      options.restarts = parseNumber(name, value(), 0);
    } else if (name == "--recovery-timeout") {
      options.recoveryTimeout = parseNumber(name, value(), 1.0);
    } else if (name == "--silence-timeout") {
      const std::string text = value();
      const bool never = parseNumber(name, text, 0.0) == 0;
      options.silenceTimeout = never ? 0 : parseNumber(name, text, 1.0);
    } else if (name == "--finish-timeout") {
      options.finishTimeout = parseNumber(name, value(), 0.1);
    } else {
      options.mpirunOptions.push_back(argument);
    }
  }
  if (separator != arguments.end()) options.program.assign(separator + 1, arguments.end());
  if (options.ranks == 0 || options.program.empty()) {
    throw std::invalid_argument("expected -n N and then -- PROGRAM; see esr-run --help");
  }
  return options;
}

std::vector<std::string> mpirunCommand(const Options& options,
                                       const std::vector<std::string>& exported) {
  std::vector<std::string> command{ESR_MPIRUN, "-n", std::to_string(options.ranks)};
  if (mpiHasUlfm && !options.mentions({"with-ft"})) {
    command.insert(command.end(), {"--with-ft", "ulfm"});
  }
  if (runsOnThisMachine(options) &&
      !options.mentions({"oversubscribe", "nooversubscribe", "map-by"})) {
    command.emplace_back("--oversubscribe");
  }
  for (const std::string& variable : exported) command.insert(command.end(), {"-x", variable});
  command.insert(command.end(), options.mpirunOptions.begin(), options.mpirunOptions.end());
  command.insert(command.end(), options.program.begin(), options.program.end());
  return command;
}

std::vector<std::string> mpirunCommandForOneProcess(const Options& options,
                                                    const std::string& host) {
  static const std::map<std::string, std::size_t> valuesOfKept{
      {"mca", 2},    {"gmca", 2},         {"prtemca", 2},  {"pmixmca", 2},          {"tune", 1},
      {"prefix", 1}, {"launch-agent", 1}, {"noprefix", 0}, {"allow-run-as-root", 0}};
  std::vector<std::string> command{ESR_MPIRUN, "-n", "1", "-H", host, "--bind-to", "none"};
  const std::vector<std::string>& words = options.mpirunOptions;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto kept = valuesOfKept.find(nameOfOption(words[i]));
    if (kept == valuesOfKept.end()) continue;
    const std::size_t values = words[i].find('=') == std::string::npos ? kept->second : 0;
    for (std::size_t k = i; k <= i + values && k < words.size(); ++k) command.push_back(words[k]);
    i += values;
  }
  return command;
}

}  // namespace ESR::Run
