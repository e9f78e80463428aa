#include "ParityCode.hpp"

#include <isa-l/erasure_code.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "comm/Mpi.hpp"

namespace ESR {

ParityCode::ParityCode(int seats, int checks, std::size_t longestRecord)
    : seats_(seats),
      checks_(checks),
      longest_(longestRecord),
      generator_(static_cast<std::size_t>(seats) * chunks()) {
  gf_gen_cauchy1_matrix(generator_.data(), seats, chunks());
}

std::optional<std::vector<ParityCode::Term>> ParityCode::termsOf(
    int lostSeat, const std::vector<bool>& hasRecord, const std::vector<bool>& hasChecks) const {
  const auto needed = static_cast<std::size_t>(chunks());
  std::vector<Term> terms;
  for (int lost = 0; lost < chunks(); ++lost) {
    const int stripe = seatWithCheck(lostSeat, lost, 0);
    std::vector<Term> symbols;
    for (int chunk = 0; chunk < chunks(); ++chunk) {
      const int seat = round(stripe + checks_ + chunk);
      if (hasRecord[seat]) symbols.push_back({seat, false, chunk, lost, 0});
    }
    for (int check = 0; check < checks_ && symbols.size() < needed; ++check) {
      const int seat = round(stripe + check);
      if (hasChecks[seat]) symbols.push_back({seat, true, check, lost, 0});
    }
    if (symbols.size() < needed) return std::nullopt;
    std::vector<unsigned char> rows;
    for (const Term& symbol : symbols)
      std::copy_n(rowOf(symbol.isCheck, symbol.index), needed, std::back_inserter(rows));
    std::vector<unsigned char> inverse(rows.size());
    if (gf_invert_matrix(rows.data(), inverse.data(), chunks()) != 0) return std::nullopt;
    for (std::size_t i = 0; i < needed; ++i) {
      symbols[i].factor = inverse[lost * needed + i];
      if (symbols[i].factor != 0) terms.push_back(symbols[i]);
    }
  }
  std::stable_sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
    return std::tie(a.seat, a.isCheck) < std::tie(b.seat, b.isCheck);
  });
  return terms;
}

void ParityCode::addMultiple(ByteSpan bytes, unsigned char factor, std::byte* sum) {
  std::array<unsigned char, 32> table{};
  ec_init_tables(1, 1, &factor, table.data());
  forEachPart(bytes.size, [&](std::size_t offset, int size) {
    auto* from = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data + offset));
    auto* to = reinterpret_cast<unsigned char*>(sum + offset);
    ec_encode_data_update(size, 1, 1, 0, table.data(), from, &to);
  });
}

}  // namespace ESR
