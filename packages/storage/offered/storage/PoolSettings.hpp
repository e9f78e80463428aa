// What the user has asked of a run's pools.
#pragma once

#include <string>

#include "storage/Device.hpp"

namespace ESR {

struct PoolSettings {
  std::string directory;
  MediumKind medium = MediumKind::Pmdk;
  std::string runName = "default";
  bool onStorageRanks = false;
  bool resume = true;
  bool keepPools = false;
  int mirrors = 0;
  int parityGroupSize = 0;  // if not 0, parity takes the place of the mirrors
  std::string snapshotDirectory;
  int snapshotPeriod = 0;
  int snapshotsKept = 2;
  bool oneSided = false;
  bool invariant = false;  // in place of flushes
  double bytesPerSecond = 0;

  auto fields() {
    return std::tie(directory, medium, runName, onStorageRanks, resume, keepPools, mirrors,
                    parityGroupSize, snapshotDirectory, snapshotPeriod, snapshotsKept, oneSided,
                    invariant, bytesPerSecond);
  }
};

}  // namespace ESR
