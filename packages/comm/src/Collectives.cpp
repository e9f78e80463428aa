#include "comm/Collectives.hpp"

#include <climits>
#include <random>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

long long reduce(MPI_Comm comm, long long value, MPI_Op operation) {
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG_LONG, operation, comm));
  return value;
}

}  // namespace

void sumOverRanks(MPI_Comm comm, double* values, std::size_t count) {
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(count), MPI_DOUBLE, MPI_SUM, comm));
}

long long sumOverRanks(MPI_Comm comm, long long value) {
  return reduce(comm, value, MPI_SUM);
}

long long maxOverRanks(MPI_Comm comm, long long value) {
  return reduce(comm, value, MPI_MAX);
}

long long minOverRanks(MPI_Comm comm, long long value) {
  return reduce(comm, value, MPI_MIN);
}

std::uint64_t drawStamp(MPI_Comm comm) {
  std::random_device entropy;
  return broadcast(comm, 0, std::uniform_int_distribution<std::uint64_t>(1)(entropy));
}

std::optional<int> firstRankWhere(MPI_Comm comm, bool holds) {
  const long long first = minOverRanks(comm, holds ? rankIn(comm) : INT_MAX);
  if (first == INT_MAX) return std::nullopt;
  return static_cast<int>(first);
}

void broadcastBytes(MPI_Comm comm, int root, Bytes& bytes) {
  unsigned long long size = bytes.size();
  checkMpi(MPI_Bcast(&size, 1, MPI_UNSIGNED_LONG_LONG, root, comm));
  if (size > INT_MAX) throw Error("ESR: a broadcast is longer than 2 GiB");
  bytes.resize(size);
  checkMpi(MPI_Bcast(bytes.data(), static_cast<int>(size), MPI_BYTE, root, comm));
}

Bytes mergeBytes(MPI_Comm comm, Bytes own, const std::function<Bytes(ByteSpan, ByteSpan)>& merge) {
  if (comm == MPI_COMM_NULL) return own;
  const int self = rankIn(comm);
  for (int step = 1; step < sizeOf(comm); step *= 2) {
    std::uint64_t size = own.size();
    Bytes theirs;
    Requests requests(comm);
    if ((self & step) != 0) {
      requests.send(&size, sizeof size, self - step, Tag::Merge);
      requests.send(own.data(), size, self - step, Tag::Merge);
      requests.wait();
      break;
    }
    if (self + step >= sizeOf(comm)) continue;
    requests.receive(&size, sizeof size, self + step, Tag::Merge);
    requests.wait();
    theirs.resize(size);
    requests.receive(theirs.data(), size, self + step, Tag::Merge);
    requests.wait();
    own = merge(spanOf(own), spanOf(theirs));
  }
  broadcastBytes(comm, 0, own);
  return own;
}

std::string firstMessage(MPI_Comm comm, const std::string& mine) {
  const auto root = firstRankWhere(comm, !mine.empty());
  return root ? broadcast(comm, *root, mine) : std::string();
}

std::string causeOf(const std::exception& error) {
  std::string text = error.what();
  const std::size_t test = text.rfind("Throw test that evaluated to true");
  if (test != std::string::npos) text.erase(0, text.find('\n', test));
  text = text.substr(0, text.find("Throw number = "));
  text.erase(0, text.find_first_not_of(" \n"));
  text.erase(text.find_last_not_of(" \n") + 1);
  return text.empty() ? "unknown error" : text;
}

void failTogether(MPI_Comm comm, const std::function<void()>& step) {
  std::string mine;
  try {
    step();
  } catch (const ProcessFailure&) {
    throw;
  } catch (const std::exception& error) {
    mine = causeOf(error);
  }
  const std::string message = firstMessage(comm, mine);
  if (!message.empty()) throw InvalidInput(message);
}

}  // namespace ESR
