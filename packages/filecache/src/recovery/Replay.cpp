#include "recovery/Replay.hpp"

#include <utility>

#include "comm/Mpi.hpp"
#include "comm/SparseExchange.hpp"
#include "filecache/Together.hpp"
#include "logs/LogReader.hpp"

namespace ESR::Cache {
namespace {

// Bytes of the file that a log has.
struct Claim {
  Extent extent;
  std::uint64_t time;
  std::uint64_t position;
  int writer;
  int reader;

  Claim part(std::uint64_t start, std::uint64_t end) const {
    return {{start, end - start}, time, position + (start - extent.offset), writer, reader};
  }
};

using Claims = std::vector<Claim>;
using ClaimsByRank = std::map<int, Claims>;

Claims deliver(MPI_Comm comm, const ClaimsByRank& outgoing) {
  SparseExchange mail;
  for (const auto& [rank, claims] : outgoing) mail.post(rank, 0, pack(claims));
  Claims incoming;
  for (const Message& message : mail.deliver(comm)) {
    const auto claims = unpack<Claims>(spanOf(message.body));
    incoming.insert(incoming.end(), claims.begin(), claims.end());
  }
  return incoming;
}

// Each part of the file has one rank that judges the claims to it.
ClaimsByRank claimsOf(MPI_Comm comm, const std::map<LogName, std::string>& logs,
                      std::uint64_t epoch) {
  constexpr std::uint64_t region = std::uint64_t{1} << 20U;
  const int ranks = comm == MPI_COMM_NULL ? 1 : sizeOf(comm);
  const int self = comm == MPI_COMM_NULL ? 0 : rankIn(comm);
  ClaimsByRank claims;
  for (const auto& [name, folder] : logs) {
    const int writer = name.writer;
    LogReader log(folder, name);
    if (!log.head()) throw std::runtime_error("a log in " + folder + " can no longer be read");
    log.forEachWrite(epoch, [&](const LoggedWrite& write) {
      std::uint64_t position = write.position;
      for (const Extent& extent : write.extents) {
        cutAt(region, extent, [&](Extent part) {
          claims[static_cast<int>(part.offset / region % ranks)].push_back(
              {part, write.time, position, writer, self});
          position += part.size;
        });
      }
    });
  }
  return claims;
}

// The parts of the claims that no later one covers.
ClaimsByRank winnersAmong(Claims claims) {
  std::sort(claims.begin(), claims.end(), [](const Claim& a, const Claim& b) {
    return std::tie(a.time, a.writer, a.position) > std::tie(b.time, b.writer, b.position);
  });
  ClaimsByRank winners;
  std::map<std::uint64_t, std::uint64_t> startByEnd;  // of what is covered; none touch
  for (const Claim& claim : claims) {
    std::uint64_t start = claim.extent.offset;
    std::uint64_t end = claim.extent.end();
    std::uint64_t open = start;
    for (auto covered = startByEnd.lower_bound(start);
         covered != startByEnd.end() && covered->second <= end;
         covered = startByEnd.erase(covered)) {
      if (open < covered->second)
        winners[claim.reader].push_back(claim.part(open, covered->second));
      open = covered->first;
      start = std::min(start, covered->second);
      end = std::max(end, covered->first);
    }
    if (open < claim.extent.end())
      winners[claim.reader].push_back(claim.part(open, claim.extent.end()));
    startByEnd[end] = start;
  }
  return winners;
}

void writeToFile(Claims claims, const std::map<LogName, std::string>& logs,
                 const TargetFile& file) {
  std::sort(claims.begin(), claims.end(), [](const Claim& a, const Claim& b) {
    return std::tie(a.writer, a.position) < std::tie(b.writer, b.position);
  });
  auto claim = claims.begin();
  for (const auto& [name, folder] : logs) {
    LogReader log(folder, name);
    for (; claim != claims.end() && claim->writer == name.writer; ++claim) {
      std::uint64_t offset = claim->extent.offset;
      const bool wasRead = log.stream({claim->position, claim->extent.size}, [&](ByteSpan part) {
        file.write({offset, part.size}, part.data);
        offset += part.size;
      });
      if (!wasRead) throw std::runtime_error("a log in " + folder + " can no longer be read");
    }
  }
  file.sync();
}

}  // namespace

void replay(MPI_Comm comm, const std::map<LogName, std::string>& logs, std::uint64_t epoch,
            const std::string& path) {
  ClaimsByRank claims;
  together(comm, [&] { claims = claimsOf(comm, logs, epoch); });
  Claims judged = deliver(comm, std::exchange(claims, {}));
  together(comm, [&] { claims = winnersAmong(std::move(judged)); });
  Claims won = deliver(comm, std::exchange(claims, {}));
  together(comm, [&] {
    if (!won.empty()) writeToFile(std::move(won), logs, TargetFile(path, true));
  });
}

}  // namespace ESR::Cache
