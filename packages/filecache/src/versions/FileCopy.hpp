// Copies of a file, in parts that several ranks can make at once. Errors are std::runtime_error.
#pragma once

#include <string>

#include "filecache/Extent.hpp"

namespace ESR::Cache {

// Makes `copy` as long as the file. Returns whether it has the contents already, as a file system
// that shares blocks can give it.
bool prepareCopy(const std::string& file, const std::string& copy);
// It is synced. Holes stay holes. The part begins with a page, and may reach beyond the file.
void copyPart(const std::string& file, const std::string& copy, Extent part);

}  // namespace ESR::Cache
