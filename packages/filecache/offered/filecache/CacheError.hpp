// What an MPI_File call reports when the cache fails it.
#pragma once

#include <mpi.h>

#include <stdexcept>
#include <string>

namespace ESR::Cache {

class CacheError : public std::runtime_error {
 public:
  // The text is empty where the class says all.
  explicit CacheError(int errorClass, const std::string& text = "")
      : std::runtime_error(text), errorClass(errorClass) {}

  int errorClass;
  bool isPrintedHere = true;  // one rank speaks for all that have the same error
};

CacheError asCacheError(const std::exception& error, const std::string& context = "");

}  // namespace ESR::Cache
