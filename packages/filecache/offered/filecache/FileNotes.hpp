// Extended attributes on a file that say where its caches are. They reach nodes that the pools do
// not. No write depends on them, so a file system that has none loses only what they tell.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/File.hpp"

namespace ESR::Cache {

// The same for all ranks of one mpirun or srun.
const std::string& thisLaunch();

struct Note {
  std::uint64_t stamp = 0;
  // Empty if the cache has ended, while some of its logs were out of reach.
  std::string launch = {};
  std::string host = {};
  std::string directory = {};
};

std::vector<Note> notesOn(const File& file);
// None if it cannot be opened.
std::vector<Note> notesOn(const std::string& path);
void putNote(const File& file, const Note& note);
void removeNote(const File& file, std::uint64_t stamp);

// Whether another cache of this launch has had the file at the same time as this one.
bool hasBeenShared(const File& file, std::uint64_t stamp);

}  // namespace ESR::Cache
