#pragma once

namespace ESR::ExitStatus {

constexpr int success = 0;
constexpr int notConverged = 1;
constexpr int badInput = 2;
constexpr int unrecoverable = 3;
constexpr int stopped = 75;

}  // namespace ESR::ExitStatus
