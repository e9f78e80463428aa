#include "filecache/FileNotes.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "logs/LogFormat.hpp"

namespace ESR::Cache {
namespace {

constexpr std::string_view notePrefix = "user.esr.cache.";
constexpr const char* sharedBy = "user.esr.shared";
constexpr const char* leftAs = "user.esr.left";

std::string attributeFor(std::uint64_t stamp) {
  return std::string(notePrefix) + inHex(stamp);
}

std::string valueOf(const File& file, const std::string& attribute) {
  std::string value(XATTR_SIZE_MAX, 0);
  value.resize(
      std::max<ssize_t>(0, fgetxattr(*file, attribute.c_str(), value.data(), value.size())));
  return value;
}

bool setValue(const File& file, const std::string& attribute, const std::string& value) {
  return fsetxattr(*file, attribute.c_str(), value.data(), value.size(), 0) == 0;
}

std::vector<Note> readNotes(const File& file) {
  std::string names(XATTR_LIST_MAX, 0);
  names.resize(std::max<ssize_t>(0, flistxattr(*file, names.data(), names.size())));
  std::istringstream list(names);
  std::vector<Note> notes;
  for (std::string name; std::getline(list, name, '\0');) {
    if (name.rfind(notePrefix, 0) != 0) continue;
    const std::string value = valueOf(file, name);
    if (value.empty()) continue;  // It has just been removed, or could not be read.
    Note note{std::strtoull(name.c_str() + notePrefix.size(), nullptr, 16), Note::State{value[0]}};
    std::istringstream lines(value.substr(1));
    std::getline(std::getline(std::getline(lines, note.launch), note.host), note.directory, '\0');
    notes.push_back(note);
  }
  return notes;
}

bool hasSibling(const File& file, std::uint64_t stamp) {
  const std::vector<Note> notes = readNotes(file);
  return std::any_of(notes.begin(), notes.end(), [&](const Note& note) {
    return note.stamp != stamp && note.launch == thisLaunch();
  });
}

std::string describeAsLeft(const std::string& launch, const TargetFile& file) {
  const Fingerprint now = file.status();
  return launch + '\n' + inHex(now.size) + inHex(now.identity) + inHex(now.modified);
}

}  // namespace

const std::string& thisLaunch() {
  static const std::string launch = [] {
    const char* name = std::getenv("PMIX_NAMESPACE");
    return name != nullptr ? std::string(name) : inHex(std::random_device()());
  }();
  return launch;
}

std::vector<Note> notesOn(const std::string& path) try {
  return readNotes(File(path, O_RDONLY | O_NONBLOCK));
} catch (const SystemError&) {
  return {};
}

// Of two that come at once, at least one sees the other's note.
bool putNote(const std::string& path, const Note& note) try {
  const File file(path, O_RDONLY | O_NONBLOCK);
  const bool isTaken = setValue(
      file, attributeFor(note.stamp),
      static_cast<char>(note.state) + note.launch + '\n' + note.host + '\n' + note.directory);
  if (note.launch == thisLaunch() && hasSibling(file, note.stamp))
    setValue(file, sharedBy, note.launch);
  return isTaken && fsync(*file) == 0;
} catch (const SystemError&) {
  return false;
}

void removeNote(const File& file, std::uint64_t stamp) {
  fremovexattr(*file, attributeFor(stamp).c_str());
}

// Without a note of its own, it would not see those of others either.
bool mayHaveBeenShared(const File& file, std::uint64_t stamp) {
  return valueOf(file, attributeFor(stamp)).empty() || hasSibling(file, stamp) ||
         hasBeenSharedBy(thisLaunch(), file);
}

void noteAsLeftBy(const std::string& launch, const TargetFile& file) {
  // Another cache that writes meanwhile may have left its note before this stale one.
  for (int attempt = 0; attempt < 3 && !isAsLeftBy(launch, file); ++attempt)
    setValue(file.file(), leftAs, describeAsLeft(launch, file));
  fsync(*file.file());
}

bool isAsLeftBy(const std::string& launch, const TargetFile& file) {
  return valueOf(file.file(), leftAs) == describeAsLeft(launch, file);
}

bool hasBeenSharedBy(const std::string& launch, const File& file) {
  return valueOf(file, sharedBy) == launch;
}

}  // namespace ESR::Cache
