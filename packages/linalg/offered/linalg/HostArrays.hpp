// The arrays of a matrix or a graph, for the host to read. The object must outlive them.
//
// With a device, Tpetra gives out one side only while nobody holds the other. So these do not count
// as held, and where the application holds the device's arrays they are copies of those.
#pragma once

#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

CrsGraph::local_graph_host_type hostArraysOf(const CrsGraph& graph);
CrsMatrix::local_matrix_host_type hostArraysOf(const CrsMatrix& matrix);

}  // namespace ESR::ESR_INSTANCE
