#include "Hints.hpp"

#include <array>
#include <charconv>
#include <filesystem>

#include "comm/Collectives.hpp"

namespace ESR::Cache {
namespace {

const char* const directoryHint = "esr_cache_directory";
const char* const mirrorsHint = "esr_cache_mirrors";
const char* const versionsHint = "esr_cache_versions";
const char* const sizeHint = "esr_cache_size";

std::string inCapitals(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

std::string trimmed(std::string text) {
  constexpr const char* blanks = " \t\r\n";
  text.erase(text.find_last_not_of(blanks) + 1);
  return text.erase(0, text.find_first_not_of(blanks));
}

// A hint comes before the environment.
std::string valueOf(MPI_Info info, const char* hint) {
  std::array<char, MPI_MAX_INFO_VAL + 1> value{};
  int found = 0;
  if (info != MPI_INFO_NULL) MPI_Info_get(info, hint, MPI_MAX_INFO_VAL, value.data(), &found);
  const char* text = found != 0 ? value.data() : std::getenv(inCapitals(hint).c_str());
  return text != nullptr ? trimmed(text) : "";
}

CacheError badValue(const char* hint, const std::string& text, const std::string& wanted) {
  return CacheError(MPI_ERR_INFO_VALUE, hint + (" is '" + text + "', but must be " + wanted));
}

int countIn(MPI_Info info, const char* hint) {
  const std::string text = valueOf(info, hint);
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (!text.empty() && (error != std::errc() || *end != 0 || count < 0))
    throw badValue(hint, text, "a whole number from 0 on");
  return count;
}

std::uint64_t sizeIn(MPI_Info info) {
  constexpr std::uint64_t least = std::uint64_t{1} << 17U;
  constexpr std::uint64_t most = std::uint64_t{1} << 38U;
  const std::string text = valueOf(info, sizeHint);
  if (text.empty()) return Settings().size;
  std::uint64_t count = 0;
  const std::string unit =
      inCapitals(trimmed(std::from_chars(text.data(), text.data() + text.size(), count).ptr));
  unsigned shift = 0;
  for (const std::string prefix : {"", "K", "M", "G"}) {
    const bool matches = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (matches && count <= most >> shift && count << shift >= least) return count << shift;
    shift += 10;
  }
  throw badValue(sizeHint, text, "a whole number of bytes, K, M or G, from 128K to 256G");
}

}  // namespace

std::string directoryIn(MPI_Info info) {
  const std::string directory = valueOf(info, directoryHint);
  return directory.empty() ? "" : std::filesystem::absolute(directory).string();
}

Settings agreeOnSettings(MPI_Comm comm, MPI_Info info) {
  Settings settings;
  together(comm, [&] {
    settings.directory = directoryIn(info);
    if (settings.directory.empty()) return;
    settings.mirrors = countIn(info, mirrorsHint);
    settings.versions = countIn(info, versionsHint);
    settings.size = sizeIn(info);
  });
  using Values = std::array<std::uint64_t, 4>;
  const std::array hints{directoryHint, mirrorsHint, versionsHint, sizeHint};
  const Values own{settings.directory.empty() ? 0U : 1U, static_cast<unsigned>(settings.mirrors),
                   static_cast<unsigned>(settings.versions), settings.size};
  const Values first = broadcast(comm, 0, own);
  together(comm, [&] {
    const auto differing = std::mismatch(own.begin(), own.end(), first.begin()).first - own.begin();
    if (own == first) return;
    throw CacheError(
        MPI_ERR_NOT_SAME,
        hints.at(differing) + std::string(differing == 0
                                              ? " is set on some ranks only. mpirun -x passes "
                                                "a variable on to all nodes"
                                              : " differs between the ranks"));
  });
  return settings;
}

void addHints(MPI_Info info, const Settings& settings) {
  if (settings.directory.size() < MPI_MAX_INFO_VAL)
    MPI_Info_set(info, directoryHint, settings.directory.c_str());
  MPI_Info_set(info, mirrorsHint, std::to_string(settings.mirrors).c_str());
  MPI_Info_set(info, versionsHint, std::to_string(settings.versions).c_str());
  MPI_Info_set(info, sizeHint, std::to_string(settings.size).c_str());
}

}  // namespace ESR::Cache
