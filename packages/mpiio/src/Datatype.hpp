// Which bytes an MPI datatype stands for.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace ESR::Cache {

struct Layout {
  struct Run {
    std::int64_t offset;
    std::int64_t size;
  };

  std::vector<Run> runs;  // in the order of the type map; none is empty or adjoins the one before
  std::int64_t size = 0;
  std::int64_t extent = 0;

  // Whether any number of them in a row make one run.
  bool isDense() const { return runs.size() == 1 && size == extent; }
  void add(Run run);
  void add(const Layout& part, std::int64_t displacement, std::int64_t count);
};

// Nothing for a type that was made in a way that is not known here.
std::optional<Layout> layoutOf(MPI_Datatype type);

}  // namespace ESR::Cache
