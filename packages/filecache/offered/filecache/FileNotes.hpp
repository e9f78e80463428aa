// Extended attributes on a file that say where its caches are. They reach nodes that the pools do
// not. No write depends on them, so a file system that has none loses only what they tell.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/File.hpp"

namespace ESR::Cache {

class TargetFile;

// The same for all ranks of one mpirun or srun.
const std::string& thisLaunch();

struct Note {
  enum class State : char {
    Open = 'o',
    Overtaken = 't',  // another launch has since opened the file for writing
    Ended = 'e'       // while some of its logs were out of reach
  };

  std::uint64_t stamp = 0;
  State state = State::Open;
  std::string launch = {};
  std::string host = {};
  std::string directory = {};
};

// None if the file cannot be opened.
std::vector<Note> notesOn(const std::string& path);
// Returns whether the file has taken it.
bool putNote(const std::string& path, const Note& note);
void removeNote(const File& file, std::uint64_t stamp);

// Whether another cache of this launch may have had the file at the same time as this one.
bool mayHaveBeenShared(const File& file, std::uint64_t stamp);

// Each of several caches of one file notes how it has left it, so that after a crash the others do
// not take that for someone else's change.
void noteAsLeftBy(const std::string& launch, const TargetFile& file);
bool isAsLeftBy(const std::string& launch, const TargetFile& file);
bool hasBeenSharedBy(const std::string& launch, const File& file);

}  // namespace ESR::Cache
