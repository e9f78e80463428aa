#include "storage/ParityEncoder.hpp"

#include <algorithm>

#include "ESR_Errors.hpp"
#include "ParityRecord.hpp"
#include "comm/Mpi.hpp"
#include "comm/Roster.hpp"
#include "comm/Wire.hpp"

namespace ESR {
namespace {

// How much a record of that size has of so many bytes from an offset.
std::size_t clipped(std::size_t size, std::size_t offset, std::size_t length) {
  return std::min(length, size - std::min(size, offset));
}

// Where they lie, or in `spare` if they span several pieces.
const std::byte* bytesAt(const std::vector<ByteSpan>& pieces, std::size_t offset,
                         std::size_t length, Bytes& spare) {
  spare.clear();
  for (const ByteSpan& piece : pieces) {
    const std::size_t here = clipped(piece.size, offset, length - spare.size());
    if (here > 0 && here == length) return piece.data + offset;
    if (here > 0) spare.insert(spare.end(), piece.data + offset, piece.data + offset + here);
    offset -= std::min(offset, piece.size);
  }
  return spare.data();
}

}  // namespace

void checkParityGroupSize(int groupSize, int losses) {
  if (groupSize > losses && groupSize >= 2 && groupSize <= mostSeatsInGroup) return;
  throw InvalidInput("ESR: the parity group size is " + std::to_string(groupSize) +
                     ", but must be from " + std::to_string(std::max(losses, 1) + 1LL) + " to " +
                     std::to_string(mostSeatsInGroup) + " to survive " + std::to_string(losses) +
                     " at once");
}

class ParityEncoder::OfGroup {
 public:
  OfGroup(ParityEncoder& encoder, const ParityGroup& group) : encoder_(encoder), group_(group) {
    while (group[seat_].rank != rankIn(encoder.comm_)) ++seat_;
  }

  void encode(const char* entry, const std::vector<Input>& inputs, const std::set<ShardKey>& held,
              Checks& result) {
    std::vector<const Input*> own;
    std::vector<CoveredRecord> listed;
    for (const Input& input : inputs) {
      if (input.key.shard != group_[seat_].shard) continue;
      own.push_back(&input);
      listed.push_back({input.key, input.size});
    }
    const std::vector<ParityHeader> headers = headersFor(ofAllSeats(listed));
    std::map<std::size_t, Bytes> records;
    std::vector<std::uint64_t> checksums(headers.size());
    for (std::size_t i = 0; i < headers.size(); ++i) {
      if (held.count(result.keys.emplace_back(keyOf(entry, headers[i]))) != 0) continue;
      Record record = i < own.size() ? own[i]->read() : Record();
      if (i < own.size() && (record.pieces.empty() || totalSize(record.pieces) != own[i]->size)) {
        result.unread = own[i]->key.entry;
        record = Record::of({}, Bytes(own[i]->size, std::byte{0}));
      } else {
        checksums[i] = PoolFormat::checksumOf(record.pieces);
      }
      records[i] = checksOver(headers[i], record.pieces);
    }
    if (records.empty()) return;
    const std::vector<std::vector<std::uint64_t>> checksumsOfSeat = ofAllSeats(checksums);
    for (auto& [i, record] : records) {
      ParityHeader header = headers[i];
      for (std::size_t seat = 0; seat < group_.size(); ++seat)
        header.covered[seat].checksum = checksumsOfSeat[seat][i];
      ParityRecord::seal(record, header);
      result.records[keyOf(entry, headers[i])] = std::move(record);
    }
  }

 private:
  std::vector<ParityHeader> headersFor(
      const std::vector<std::vector<CoveredRecord>>& ofSeat) const {
    std::vector<ParityHeader> headers;
    for (std::size_t seat = 0; seat < ofSeat.size(); ++seat) {
      for (std::size_t i = 0; i < ofSeat[seat].size(); ++i) {
        if (i == headers.size())
          headers.push_back({encoder_.checks_, seat_, std::vector<CoveredRecord>(ofSeat.size())});
        headers[i].covered[seat] = ofSeat[seat][i];
      }
    }
    return headers;
  }

  // The same records have the same version, on all seats.
  ShardKey keyOf(const char* entry, const ParityHeader& header) const {
    return {entry, PoolFormat::checksumOf({spanOf(pack(header.covered))}), group_[seat_].rank};
  }

  template <class T>
  std::vector<T> ofAllSeats(const T& own) const {
    const Bytes packed = pack(own);
    const std::uint64_t size = packed.size();
    std::vector<std::uint64_t> sizes(group_.size());
    std::vector<Bytes> theirs(group_.size());
    Requests requests(encoder_.comm_);
    for (std::size_t seat = 0; seat < group_.size(); ++seat) {
      requests.receive(&sizes[seat], sizeof size, group_[seat].rank, Tag::Parity);
      requests.send(&size, sizeof size, group_[seat].rank, Tag::Parity);
    }
    requests.wait();
    for (std::size_t seat = 0; seat < group_.size(); ++seat) {
      theirs[seat].resize(sizes[seat]);
      requests.receive(theirs[seat].data(), sizes[seat], group_[seat].rank, Tag::Parity);
      requests.send(packed.data(), size, group_[seat].rank, Tag::Parity);
    }
    requests.wait();
    std::vector<T> values;
    values.reserve(theirs.size());
    for (const Bytes& bytes : theirs) values.push_back(unpack<T>(spanOf(bytes)));
    return values;
  }

  // A stretch of each chunk at a time, or what arrives would take as much memory as copies do.
  Bytes checksOver(const ParityHeader& header, const std::vector<ByteSpan>& own) {
    constexpr std::size_t longestStretch = std::size_t{1} << 17U;
    const ParityCode code = header.code();
    const std::size_t chunkSize = code.chunkSize();
    Bytes record = ParityRecord::blank(header);
    std::byte* const checks = record.data() + ParityRecord::offsetOfChecks(record.size(), code);
    std::vector<Bytes> spares(code.chunks());
    std::vector<Bytes> arrivals(static_cast<std::size_t>(code.chunks()) * header.checks);
    Requests requests(encoder_.comm_);
    for (std::size_t done = 0; done < chunkSize; done += longestStretch) {
      const std::size_t stretch = std::min(longestStretch, chunkSize - done);
      auto arrival = arrivals.begin();
      for (int chunk = 0; chunk < code.chunks(); ++chunk) {
        const std::size_t offset = chunk * chunkSize + done;
        const std::size_t length = clipped(header.covered[seat_].size, offset, stretch);
        const std::byte* bytes = bytesAt(own, offset, length, spares[chunk]);
        for (int check = 0; check < header.checks; ++check, ++arrival) {
          const int source = code.seatWithChunk(seat_, chunk, check);
          arrival->resize(clipped(header.covered[source].size, offset, stretch));
          requests.receive(arrival->data(), arrival->size(), group_[source].rank, Tag::Parity);
          requests.send(bytes, length, group_[code.seatWithCheck(seat_, chunk, check)].rank,
                        Tag::Parity);
          encoder_.bytesSent += length;
        }
      }
      requests.wait();
      arrival = arrivals.begin();
      for (int chunk = 0; chunk < code.chunks(); ++chunk) {
        for (int check = 0; check < header.checks; ++check, ++arrival) {
          ParityCode::addMultiple(spanOf(*arrival), code.factor(chunk, check),
                                  checks + check * chunkSize + done);
        }
      }
    }
    return record;
  }

  ParityEncoder& encoder_;
  const ParityGroup& group_;
  int seat_ = 0;
};

ParityEncoder::ParityEncoder(MPI_Comm comm, const std::vector<int>& domains,
                             const std::vector<int>& rankOfShard, int groupSize, int losses)
    : comm_(comm), checks_(std::min({losses, countDomains(domains) - 1, mostSeatsInGroup - 1})) {
  if (checks_ < 1) return;
  const int self = rankIn(comm);
  for (ParityGroup& group : formParityGroups(Placement(domains), rankOfShard, groupSize, checks_)) {
    if (std::any_of(group.begin(), group.end(), [&](ParitySeat seat) { return seat.rank == self; }))
      groups_.push_back(std::move(group));
  }
}

// All ranks take their groups in one order, so none waits for one that waits for it.
ParityEncoder::Checks ParityEncoder::encode(const char* entry, const std::vector<Input>& inputs,
                                            const std::set<ShardKey>& held) {
  Checks checks;
  for (const ParityGroup& group : groups_)
    OfGroup(*this, group).encode(entry, inputs, held, checks);
  return checks;
}

void ParityEncoder::reserve(PoolPlan& plan, const std::function<std::size_t(int)>& sizeOf,
                            int count) const {
  constexpr std::size_t headerForSeat = 128;
  for (const ParityGroup& group : groups_) {
    std::size_t longest = 0;
    for (const ParitySeat& seat : group)
      longest = std::max(longest, seat.shard >= 0 ? sizeOf(seat.shard) : 0);
    const ParityCode code(static_cast<int>(group.size()), checks_, longest);
    plan.reserve(code.checkBytes() + group.size() * headerForSeat, count);
  }
}

double ParityEncoder::share() const {
  double share = 0;
  for (const ParityGroup& group : groups_)
    share += checks_ / (static_cast<double>(group.size()) - checks_);
  return share;
}

}  // namespace ESR
