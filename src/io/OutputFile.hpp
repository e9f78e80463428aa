// Output files that are whole or untouched. An empty path means no file.
#pragma once

#include <functional>
#include <ostream>
#include <string>

namespace ESR {

// Throws InvalidInput if replaceFile() would fail, so that a long solve is not wasted.
void checkWritable(const std::string& path);

// Writes beside the file and then renames. Throws InvalidInput.
void replaceFile(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace ESR
