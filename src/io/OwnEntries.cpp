#include "OwnEntries.hpp"

#include <array>

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Matrices.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

struct ReadEntry {
  enum class Kind { Plain, FromAbove, Mirrored };

  GlobalOrdinal row;
  GlobalOrdinal column;
  Scalar value;
  Kind kind;
};

// `take` gets each entry of A, and of −Aᴴ if that is wanted.
template <class Take>
MatrixMarketReader::Visit visitorOf(const MatrixMarketReader& file, bool withMirrored, Take take) {
  return [&file, withMirrored, take](long long wideRow, long long wideColumn, double realPart) {
    using Kind = ReadEntry::Kind;
    const auto row = static_cast<GlobalOrdinal>(wideRow);
    const auto column = static_cast<GlobalOrdinal>(wideColumn);
    const Scalar value = valueOf(realPart, file);
    const bool above = file.isSymmetric() && file.isAboveDiagonal();
    take(ReadEntry{row, column, value, above ? Kind::FromAbove : Kind::Plain});
    if (withMirrored) take(ReadEntry{column, row, -Kernels::conjugate(value), Kind::Mirrored});
  };
}

void keepIfOwn(const ReadEntry& entry, const Map& map, OwnEntries& own) {
  const int local = map.getLocalElement(entry.row);
  const std::array lists{&own.entries, &own.fromAbove, &own.mirrored};
  if (local >= 0)
    lists[static_cast<int>(entry.kind)]->emplace_back(local, entry.column, entry.value);
}

void sendToOwners(const std::vector<ReadEntry>& batch, const Map& map, MPI_Comm raw,
                  OwnEntries& own) {
  std::vector<GlobalOrdinal> rows;
  rows.reserve(batch.size());
  for (const ReadEntry& entry : batch) rows.push_back(entry.row);
  const std::vector<int> owners = ownersIn(map, rows.data(), rows.size());
  std::map<int, std::vector<ReadEntry>> forOwner;
  for (std::size_t i = 0; i < batch.size(); ++i) forOwner[owners[i]].push_back(batch[i]);
  SparseExchange exchange;
  for (const auto& [owner, entries] : forOwner) exchange.post(owner, 0, pack(entries));
  for (const Message& message : exchange.deliver(raw)) {
    for (const ReadEntry& entry : unpack<std::vector<ReadEntry>>(spanOf(message.body)))
      keepIfOwn(entry, map, own);
  }
}

// Nothing, on all ranks, if the file has a fault.
std::optional<OwnEntries> readInParts(MatrixMarketReader& file, const Map& map, MPI_Comm raw,
                                      bool withMirrored) {
  constexpr std::size_t longestBatch = std::size_t{1} << 16U;
  OwnEntries own;
  std::vector<ReadEntry> batch;
  const auto visit =
      visitorOf(file, withMirrored, [&](const ReadEntry& entry) { batch.push_back(entry); });
  long long stored = 0;
  for (bool first = true, more = true; more; first = false) {
    bool faulty = false;
    batch.clear();
    try {
      if (first) file.keepPart(rankIn(raw), sizeOf(raw));
      while (batch.size() < longestBatch && file.visitNext(visit)) ++stored;
    } catch (const InvalidInput&) {
      faulty = true;
    }
    if (onAnyRank(raw, faulty)) return std::nullopt;
    more = onAnyRank(raw, batch.size() >= longestBatch);
    sendToOwners(batch, map, raw, own);
  }
  if (sumOverRanks(raw, stored) != file.storedEntries()) return std::nullopt;
  return own;
}

}  // namespace

Scalar valueOf(double realPart, const MatrixMarketReader& file) {
  const std::array parts{realPart, file.imaginaryPart()};
  return Parts::at(parts.data(), 0);
}

OwnEntries readOwnEntries(const std::string& path, MatrixMarketReader& file, const Map& map,
                          MPI_Comm raw, bool withMirrored) {
  // The nodes may each have a copy of their own.
  const long long size = file.sizeToDivide().value_or(-1);
  const bool divided =
      onAllRanks(raw, size == maxOverRanks(raw, size) && size >= 0 && sizeOf(raw) > 1);
  if (divided) {
    if (std::optional<OwnEntries> own = readInParts(file, map, raw, withMirrored))
      return std::move(*own);
  }
  // Only from the start of the file can a fault be given its line.
  OwnEntries own;
  failTogether(raw, [&] {
    if (divided) file = MatrixMarketReader(path);
    file.forEachEntry(
        visitorOf(file, withMirrored, [&](const ReadEntry& entry) { keepIfOwn(entry, map, own); }));
  });
  return own;
}

}  // namespace ESR::ESR_INSTANCE
