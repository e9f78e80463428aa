// The Reed–Solomon code over one record from each seat of a group. Part of the pools' format.
//
// A record is cut into as many chunks as there are seats less checks, and padded with zeros to the
// longest. Stripe s has check p on seat s + p, and chunk j of seat s + checks + j, both counted
// round the group. So a seat has one symbol of each stripe, and any `checks` seats may go.
#pragma once

#include <optional>
#include <vector>

#include "ESR_Bytes.hpp"

namespace ESR {

class ParityCode {
 public:
  // A multiple of a seat's chunk or check, which adds to a chunk of a lost record.
  struct Term {
    int seat;
    bool isCheck;
    int index;
    int lostChunk;
    unsigned char factor;
  };

  ParityCode(int seats, int checks, std::size_t longestRecord);

  int chunks() const { return seats_ - checks_; }
  std::size_t chunkSize() const { return (longest_ + chunks() - 1) / chunks(); }
  // Of a seat's checks, end to end.
  std::size_t checkBytes() const { return checks_ * chunkSize(); }

  int seatWithCheck(int seat, int chunk, int check) const {
    return round(seat - checks_ - chunk + check);
  }
  int seatWithChunk(int seat, int chunk, int check) const {
    return round(seat + checks_ + chunk - check);
  }
  unsigned char factor(int chunk, int check) const { return rowOf(true, check)[chunk]; }

  // By seat. Nothing if too much is missing.
  std::optional<std::vector<Term>> termsOf(int lostSeat, const std::vector<bool>& hasRecord,
                                           const std::vector<bool>& hasChecks) const;

  static void addMultiple(ByteSpan bytes, unsigned char factor, std::byte* sum);

 private:
  int round(int seat) const { return (seat + seats_) % seats_; }
  const unsigned char* rowOf(bool isCheck, int index) const {
    return &generator_[static_cast<std::size_t>(isCheck ? chunks() + index : index) * chunks()];
  }

  int seats_;
  int checks_;
  std::size_t longest_;
  std::vector<unsigned char> generator_;  // the identity, and below it a Cauchy matrix
};

}  // namespace ESR
