#include "ParityDecoder.hpp"

#include <algorithm>

#include "ParityRecord.hpp"
#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR {
namespace {

// That a rank can read checks which cover a lost record.
struct Offer {
  ShardKey key;
  ParityHeader header;
  std::vector<int> finders = {};  // by seat
  int lostSeat = 0;

  auto fields() { return std::tie(key, header, finders, lostSeat); }
};

struct Source {
  int rank;
  ShardKey key;
};

// Adds up one lost record from one source at a time, so that it needs the memory of two.
class Decoding {
 public:
  explicit Decoding(const Offer& offer)
      : covered_(offer.header.covered),
        code_(offer.header.code()),
        lostSeat_(offer.lostSeat),
        records_(covered_.size()),
        checks_(covered_.size()) {
    for (std::size_t seat = 0; seat < covered_.size(); ++seat) {
      if (offer.finders[seat] >= 0)
        records_[seat] = Source{offer.finders[seat], covered_[seat].key};
    }
  }

  void addChecks(int rank, const Offer& offer) {
    checks_[offer.header.seat] = Source{rank, offer.key};
  }

  void begin() {
    std::vector<bool> hasRecord;
    std::vector<bool> hasChecks;
    for (std::size_t seat = 0; seat < covered_.size(); ++seat) {
      hasRecord.push_back(records_[seat] || covered_[seat].size == 0);
      hasChecks.push_back(checks_[seat].has_value());
    }
    const auto terms = code_.termsOf(lostSeat_, hasRecord, hasChecks);
    terms_.clear();
    sum_.assign(terms ? code_.chunks() * code_.chunkSize() : 0, std::byte{0});
    if (!terms) return;
    std::copy_if(terms->begin(), terms->end(), std::back_inserter(terms_),
                 [&](const Term& term) { return term.isCheck || covered_[term.seat].size > 0; });
  }

  bool hasEnded() const { return terms_.empty(); }
  std::optional<Source>& nextSource() {
    return (terms_.back().isCheck ? checks_ : records_)[terms_.back().seat];
  }

  // What that source has given.
  void add(ByteSpan bytes) {
    const Term first = terms_.back();
    if (!(first.isCheck ? areOurChecks(bytes, first.seat) : isRecordOf(bytes, first.seat))) {
      nextSource().reset();
      return begin();
    }
    const std::size_t size = code_.chunkSize();
    const std::size_t start = first.isCheck ? ParityRecord::offsetOfChecks(bytes.size, code_) : 0;
    for (;
         !hasEnded() && terms_.back().seat == first.seat && terms_.back().isCheck == first.isCheck;
         terms_.pop_back()) {
      const Term& term = terms_.back();
      const std::size_t offset = std::min(start + term.index * size, bytes.size);
      ParityCode::addMultiple({bytes.data + offset, std::min(size, bytes.size - offset)},
                              term.factor, sum_.data() + term.lostChunk * size);
    }
  }

  void moveResultTo(std::map<ShardKey, Bytes>& records) {
    sum_.resize(std::min<std::size_t>(sum_.size(), covered_[lostSeat_].size));
    if (isRecordOf(spanOf(sum_), lostSeat_)) records[covered_[lostSeat_].key] = std::move(sum_);
  }

 private:
  using Term = ParityCode::Term;

  bool isRecordOf(ByteSpan bytes, int seat) const {
    return bytes.size == covered_[seat].size &&
           PoolFormat::checksumOf({bytes}) == covered_[seat].checksum;
  }

  bool areOurChecks(ByteSpan bytes, int seat) const {
    const std::optional<ParityHeader> header = ParityRecord::headerOf(bytes);
    return header && header->seat == seat && pack(header->covered) == pack(covered_) &&
           header->code().chunks() == code_.chunks();
  }

  std::vector<CoveredRecord> covered_;
  ParityCode code_;
  int lostSeat_;
  std::vector<std::optional<Source>> records_;  // by seat
  std::vector<std::optional<Source>> checks_;
  std::vector<Term> terms_;  // still to be added
  Bytes sum_;
};

std::vector<Decoding> planDecodings(MPI_Comm comm, const ParitySources& sources) {
  std::vector<Offer> offers;
  std::vector<ShardKey> covered;
  for (const ShardKey& key : sources.parity) {
    const std::optional<Bytes> record = sources.read(key);
    const auto header = record ? ParityRecord::headerOf(spanOf(*record)) : std::nullopt;
    if (!header) continue;
    offers.push_back({key, *header});
    for (const CoveredRecord& each : header->covered) covered.push_back(each.key);
  }
  const std::vector<int> finders = sources.findersOf(covered);
  auto finder = finders.begin();
  SparseExchange exchange;
  for (Offer& offer : offers) {
    const auto seats = static_cast<int>(offer.header.covered.size());
    offer.finders.assign(finder, finder + seats);
    for (; offer.lostSeat < seats; ++offer.lostSeat) {
      const ShardKey& key = offer.header.covered[offer.lostSeat].key;
      const int receiver = *finder++ < 0 && !key.entry.empty() ? sources.receiverOf(key) : -1;
      if (receiver >= 0) exchange.post(receiver, 0, pack(offer));
    }
  }
  std::vector<Decoding> decodings;
  std::map<std::pair<Bytes, int>, std::size_t> indexOf;
  for (const Message& message : exchange.deliver(comm)) {
    const auto offer = unpack<Offer>(spanOf(message.body));
    const auto [index, isNew] =
        indexOf.try_emplace({pack(offer.header.covered), offer.lostSeat}, decodings.size());
    if (isNew) decodings.emplace_back(offer);
    decodings[index->second].addChecks(message.sender, offer);
  }
  return decodings;
}

}  // namespace

std::map<ShardKey, Bytes> decodeLostRecords(MPI_Comm comm, const ParitySources& sources) {
  std::vector<Decoding> decodings = planDecodings(comm, sources);
  for (Decoding& decoding : decodings) decoding.begin();
  const auto anyGoesOn = [&] {
    const bool here = !std::all_of(decodings.begin(), decodings.end(),
                                   [](const Decoding& each) { return each.hasEnded(); });
    return comm == MPI_COMM_NULL ? here : onAnyRank(comm, here);
  };
  while (anyGoesOn()) {
    SparseExchange exchange;
    for (std::size_t i = 0; i < decodings.size(); ++i) {
      if (decodings[i].hasEnded()) continue;
      const Source source = decodings[i].nextSource().value();
      exchange.post(source.rank, i, pack(source.key));
    }
    for (const Message& question : exchange.deliver(comm)) {
      exchange.post(question.sender, question.label,
                    sources.read(unpack<ShardKey>(spanOf(question.body))).value_or(Bytes()));
    }
    for (const Message& answer : exchange.deliver(comm))
      decodings[answer.label].add(spanOf(answer.body));
  }
  std::map<ShardKey, Bytes> records;
  for (Decoding& decoding : decodings) decoding.moveResultTo(records);
  return records;
}

}  // namespace ESR
