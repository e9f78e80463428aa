#pragma once

namespace ESR {

/// The probability that every copy of some block is gone once `failures` of `domains` failure
/// domains, drawn at random, have failed with no repair in between.
///
/// `replicas` must divide `domains`; InvalidInput otherwise.
double probabilityOfDataLoss(int domains, int replicas, int failures);

/// The expected number of such failures up to and including the one that loses data.
double expectedFailuresUntilDataLoss(int domains, int replicas);

}  // namespace ESR
