// `esr solve`.
#pragma once

#include <optional>

#include "io/GaleriGrid.hpp"

namespace ESR {

// What is empty here comes from the parameter file, or else is the default.
struct SolveOptions {
  std::string matrixFile;
  GaleriGrid galeri;
  std::string rhsFile;
  bool pipelined = false;
  bool allowNonsymmetric = false;

  std::string method = "cg";
  std::string solver = "esr";
  std::string preconditioner;
  std::optional<double> damping;
  std::optional<int> restartLength;
  std::optional<double> tolerance;
  std::optional<int> maximumIterations;
  std::string parameterFile;

  std::string policy;
  std::optional<int> tolerate;
  std::string domain;
  std::optional<int> period;
  std::optional<double> meanTimeBetweenFailures;
  std::string state;
  std::string staticData;
  std::string recoveryPreconditioner;
  std::optional<int> spares;
  std::optional<int> storageRanks;
  std::string kills;

  std::string pool;
  std::string medium;
  std::string transport;
  std::string consistency;
  std::optional<int> checkPeriod;
  std::optional<int> mirrors;
  std::string redundancy;
  std::optional<int> parityGroup;
  std::string snapshots;
  std::optional<int> snapshotPeriod;
  bool keepPools = false;

  std::string solutionFile;
  std::string reportFile;
  std::string eventFile;
  std::string plotFile;

  int solves = 1;
  bool measureHeap = false;
};

// The words that an option such as "policy" takes.
std::vector<std::string> choicesOf(const std::string& option);

// Starts and ends MPI, and returns the exit status.
int runSolve(const SolveOptions& options);

}  // namespace ESR
