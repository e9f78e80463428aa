// The collective calls that ESR needs, on typed values and with checked results.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "comm/Mpi.hpp"
#include "comm/Wire.hpp"

namespace ESR {

void sumOverRanks(MPI_Comm comm, double* values, std::size_t count);
inline void sumOverRanks(MPI_Comm comm, std::vector<double>& values) {
  sumOverRanks(comm, values.data(), values.size());
}
long long sumOverRanks(MPI_Comm comm, long long value);
long long maxOverRanks(MPI_Comm comm, long long value);
long long minOverRanks(MPI_Comm comm, long long value);
inline bool onAnyRank(MPI_Comm comm, bool holds) {
  return maxOverRanks(comm, holds ? 1 : 0) != 0;
}
inline bool onAllRanks(MPI_Comm comm, bool holds) {
  return !onAnyRank(comm, !holds);
}
std::optional<int> firstRankWhere(MPI_Comm comm, bool holds);
// A new random number, the same on all ranks.
std::uint64_t drawStamp(MPI_Comm comm);

template <class T>
std::vector<T> gatherOnAll(MPI_Comm comm, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> values(sizeOf(comm));
  checkMpi(MPI_Allgather(&value, sizeof(T), MPI_BYTE, values.data(), sizeof(T), MPI_BYTE, comm));
  return values;
}

void broadcastBytes(MPI_Comm comm, int root, Bytes& bytes);

template <class T>
T broadcast(MPI_Comm comm, int root, const T& value) {
  Bytes bytes = rankIn(comm) == root ? pack(value) : Bytes();
  broadcastBytes(comm, root, bytes);
  return unpack<T>(spanOf(bytes));
}

Bytes mergeBytes(MPI_Comm comm, Bytes own, const std::function<Bytes(ByteSpan, ByteSpan)>& merge);

// A reduction of values of any size, along a tree. merge(into, from) takes those of lower ranks
// first. MPI_COMM_NULL stands for one process.
template <class T, class Merge>
T mergeOverRanks(MPI_Comm comm, const T& own, const Merge& merge) {
  return unpack<T>(spanOf(mergeBytes(comm, pack(own), [&](ByteSpan lower, ByteSpan higher) {
    T merged = unpack<T>(lower);
    merge(merged, unpack<T>(higher));
    return pack(merged);
  })));
}

// The first text that is not empty, in rank order.
std::string firstMessage(MPI_Comm comm, const std::string& mine);

// The text of an error, without the lines in which Teuchos says where it was thrown.
std::string causeOf(const std::exception& error);

// Runs a step that may fail on some ranks only, and throws the first such error on all of them
// as InvalidInput. The step must not throw between two collective calls.
void failTogether(MPI_Comm comm, const std::function<void()>& step);

}  // namespace ESR
