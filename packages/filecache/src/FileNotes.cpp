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

std::string attributeFor(std::uint64_t stamp) {
  return std::string(notePrefix) + inHex(stamp);
}

std::string valueOf(const File& file, const std::string& attribute) {
  std::string value(XATTR_SIZE_MAX, 0);
  value.resize(
      std::max<ssize_t>(0, fgetxattr(*file, attribute.c_str(), value.data(), value.size())));
  return value;
}

void setValue(const File& file, const std::string& attribute, const std::string& value) {
  fsetxattr(*file, attribute.c_str(), value.data(), value.size(), 0);
}

bool hasSibling(const File& file, std::uint64_t stamp) {
  const std::vector<Note> notes = notesOn(file);
  return std::any_of(notes.begin(), notes.end(), [&](const Note& note) {
    return note.stamp != stamp && note.launch == thisLaunch();
  });
}

}  // namespace

const std::string& thisLaunch() {
  static const std::string launch = [] {
    const char* name = std::getenv("PMIX_NAMESPACE");
    return name != nullptr ? std::string(name) : inHex(std::random_device()());
  }();
  return launch;
}

std::vector<Note> notesOn(const File& file) {
  std::string names(XATTR_LIST_MAX, 0);
  names.resize(std::max<ssize_t>(0, flistxattr(*file, names.data(), names.size())));
  std::istringstream list(names);
  std::vector<Note> notes;
  for (std::string name; std::getline(list, name, '\0');) {
    if (name.rfind(notePrefix, 0) != 0) continue;
    Note note{std::strtoull(name.c_str() + notePrefix.size(), nullptr, 16)};
    std::istringstream lines(valueOf(file, name));
    std::getline(std::getline(std::getline(lines, note.launch), note.host), note.directory, '\0');
    // Without its lines it has just been removed, or could not be read.
    if (!lines.str().empty()) notes.push_back(note);
  }
  return notes;
}

std::vector<Note> notesOn(const std::string& path) try {
  return notesOn(File(path, O_RDONLY | O_NONBLOCK));
} catch (const SystemError&) {
  return {};
}

// Of two that come at once, at least one sees the other's note.
void putNote(const File& file, const Note& note) {
  setValue(file, attributeFor(note.stamp), note.launch + '\n' + note.host + '\n' + note.directory);
  if (!note.launch.empty() && hasSibling(file, note.stamp)) setValue(file, sharedBy, note.launch);
}

void removeNote(const File& file, std::uint64_t stamp) {
  fremovexattr(*file, attributeFor(stamp).c_str());
}

bool hasBeenShared(const File& file, std::uint64_t stamp) {
  return hasSibling(file, stamp) || valueOf(file, sharedBy) == thisLaunch();
}

}  // namespace ESR::Cache
