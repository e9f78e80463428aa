// Passes over rows in a device's memory. They queue on its stream, and the host waits only for the
// totals of their sums.
//
// There are no more teams than the device runs at once, and they take tiles of rows in turn. So all
// move through memory together and find each other's rows in the cache, and each sum has a fixed
// order.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/device/Arrays.hpp"

namespace ESR::Kernels::Device {

// Which of the sums a pass adds to.
template <int Count>
struct SumsFrom {
  int first;
};

template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class Sweeps {
 public:
  static constexpr int tileLength = 256;  // and the lanes of a team
  using Team = typename Kokkos::TeamPolicy<Space>::member_type;
  // Teams that a multiprocessor runs at once. With more, each has fewer registers for its reads.
  static constexpr int mostTeams = 8;
  static constexpr int teamsForRows = 5;

  explicit Sweeps(int sums)
      : teams_(std::max(1, Space().concurrency() / (isHost<Space> ? 1 : tileLength))),
        ofTeams_("ESR::sums of teams", static_cast<std::size_t>(sums) * teams_),
        totals_("ESR::totals", sums),
        onHost_(Kokkos::create_mirror_view(totals_)) {}

  // body(row, sums)
  template <int Count, class Body>
  void forEachRow(const char* label, int rows, SumsFrom<Count> sums, const Body& body) const {
    forEachTile<teamsForRows>(label, tilesOf(rows, tileLength), 1, sums,
                              RowsOfTile<Body>{rows, body});
  }

  // body(team, tile, sums), where each of the team's threads has so many lanes. Only the first of
  // them may add to the sums.
  template <int TeamsAtOnce = mostTeams, int Count, class Body>
  void forEachTile(const char* label, int tiles, int lanes, SumsFrom<Count> sums,
                   const Body& body) const {
    if (tiles == 0) return;
    const int teams = isHost<Space> ? teams_ : std::max(1, teams_ * TeamsAtOnce / mostTeams);
    Kokkos::parallel_for(
        label, policyOf<TeamsAtOnce>(std::min(teams, tiles), lanes),
        TilesOfTeam<Count, Body>{tiles, teams_, ofTeams_.data() + sums.first * teams_, body});
  }

  // Waits for the passes so far. The sums then begin again at 0.
  std::vector<Scalar> takeTotals() const {
    Kokkos::parallel_for("ESR::totals", policyOf<1>(static_cast<int>(totals_.size()), 1),
                         Totals{teams_, ofTeams_.data(), totals_.data()});
    Kokkos::deep_copy(Space(), onHost_, totals_);
    Space().fence();
    return {onHost_.data(), onHost_.data() + onHost_.size()};
  }

  static int tilesOf(int rows, int length) {
    return static_cast<int>((std::int64_t{rows} + length - 1) / length);
  }

  // Public, as nvcc wants the types of kernels to be.
  template <class Body>
  struct RowsOfTile {
    int rows;
    Body body;

    KOKKOS_FUNCTION void operator()(const Team& team, int tile, Scalar* sums) const {
      const int first = tile * tileLength;
      const int count = rows - first < tileLength ? rows - first : tileLength;
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count),
                           [&](int i) { body(first + i, sums); });
    }
  };

  template <int Count, class Body>
  struct TilesOfTeam {
    int tiles;
    int stride;
    Scalar* ofTeams;
    Body body;

    KOKKOS_FUNCTION void operator()(const Team& team) const {
      Scalar sums[Count + 1] = {};  // an array cannot be empty
      for (int tile = team.league_rank(); tile < tiles; tile += team.league_size()) {
        // A host's thread has so many terms that one running sum would lose digits.
        Scalar ofTile[Count + 1] = {};
        body(team, tile, ofTile);
        for (int i = 0; i < Count; ++i) sums[i] += ofTile[i];
      }
      for (int i = 0; i < Count; ++i) {
        // Kokkos wants all of a thread's lanes to agree.
        Scalar sum = 0;
        Kokkos::single(Kokkos::PerThread(team), [&](Scalar& first) { first = sums[i]; }, sum);
        team.team_reduce(Kokkos::Sum<Scalar>(sum));
        Kokkos::single(Kokkos::PerTeam(team),
                       [&] { ofTeams[i * stride + team.league_rank()] += sum; });
      }
    }
  };

  struct Totals {
    int teams;
    Scalar* ofTeams;
    Scalar* totals;

    KOKKOS_FUNCTION void operator()(const Team& team) const {
      Scalar* const parts = ofTeams + team.league_rank() * teams;
      Scalar total = 0;
      const auto take = [&](int i, Scalar& sum) {
        sum += parts[i];
        parts[i] = 0;
      };
      Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, teams), take, total);
      Kokkos::single(Kokkos::PerTeam(team), [&] { totals[team.league_rank()] = total; });
    }
  };

 private:
  template <int TeamsAtOnce>
  static auto policyOf(int teams, int lanes) {
    using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<tileLength, TeamsAtOnce>>;
    return isHost<Space> ? Policy(teams, 1) : Policy(teams, tileLength / lanes, lanes);
  }

  int teams_;
  Array<Scalar, Space> ofTeams_;  // sum after sum
  Array<Scalar, Space> totals_;
  decltype(Kokkos::create_mirror_view(totals_)) onHost_;
};

}  // namespace ESR::Kernels::Device
