// Copies of the product's input ride on the product, and the others are shipped whole.
#include <set>

#include "solver/Policy.hpp"
#include "solver/System.hpp"

#include <map>
#include <utility>

namespace ESR::ESR_INSTANCE {
namespace {

class InRamPolicy final : public Policy {
 public:
  explicit InRamPolicy(System& system)
      : system_(system),
        whole_(connect(system.comm, planExtraSends(Placement(system.domains), system.rank,
                                                   system.rows(), {}, system.plan.copies))),
        shipments_(system.method.vectors.size(), Shipment(whole_, Tag::VectorCopy)),
        requests_(system.comm) {}

  void anticipate(int iteration, const Columns& /*input*/) override {
    anticipated_ = {system_.method.productInput, iteration};
    saved_.try_emplace(anticipated_, rideOnProduct());
  }

  void begin(const Generation& generation, bool productFollows) override {
    const Method& method = system_.method;
    const bool canRide = productFollows && system_.matrixProduct() != nullptr;
    newest_.clear();
    anticipated_ = {-1, 0};
    for (const SavedVector vector : method.saved(generation.contents, generation.scalars)) {
      const Name name{vector.index, versionOf(method, vector, generation.scalars)};
      newest_.insert(name);
      if (saved_.count(name) != 0) continue;
      saved_[name] = canRide && vector.index == method.productInput
                         ? rideOnProduct()
                         : ship(shipments_[vector.index], (*generation.slot)[vector.index]);
    }
  }

  // Waiting here frees the older generation at once, which saves a slot.
  bool poll(bool /*wait*/) override {
    requests_.wait();
    riding_ = {};
    return true;
  }

  void confirm() override {
    newest_.insert(anticipated_);
    for (auto each = saved_.begin(); each != saved_.end();)
      each = newest_.count(each->first) != 0 ? std::next(each) : saved_.erase(each);
    // A growing basis needs the room.
    if (system_.method.hasCycles)
      buffers_.erase(std::remove_if(buffers_.begin(), buffers_.end(), isUnused), buffers_.end());
  }

  void offer(int index, int version, RowTransfer& transfer) const override {
    const Copies& copies = saved_.at({index, version});
    const Scalar* values = copies.values->data();
    for (const Routes* routes : copies.routes) {
      for (const Route& route : routes->receives) {
        for (const RowRun& run : route.runs) {
          const auto count = static_cast<BlockId>(run.count);
          transfer.offer({system_.layout.starts[route.rank] + run.first, count}, values,
                         system_.width(), 1);
          values += count * system_.width();
        }
      }
    }
  }

  std::size_t redundantBytes() const override {
    std::size_t bytes = 0;
    for (const auto& buffer : buffers_) bytes += buffer->size() * sizeof(Scalar);
    return bytes;
  }

 private:
  using Name = std::pair<int, int>;  // a vector's index and version

  // Other ranks' entries of one vector, in the order of the routes that brought them.
  struct Copies {
    std::shared_ptr<Buffer<Scalar>> values;
    std::vector<const Routes*> routes;
  };

  static bool isUnused(const std::shared_ptr<Buffer<Scalar>>& buffer) {
    return buffer.use_count() == 1;
  }

  std::shared_ptr<Buffer<Scalar>> unusedBuffer() {
    for (const auto& buffer : buffers_) {
      if (isUnused(buffer)) return buffer;
    }
    return buffers_.emplace_back(std::make_shared<Buffer<Scalar>>());
  }

  // With a period of 1, the same copies serve one generation and the next.
  Copies rideOnProduct() {
    if (riding_.values == nullptr) {
      const RedundancyMap& map = system_.matrixProduct()->map();
      riding_ = {unusedBuffer(), {&map.halo(), &map.extra()}};
      system_.matrixProduct()->keepNextInput(*riding_.values);
    }
    return riding_;
  }

  Copies ship(Shipment& shipment, const Columns& vectors) {
    Copies copies{unusedBuffer(), {&whole_}};
    copies.values->resize(countRows(whole_.receives) * system_.width());
    shipment.start(vectors, copies.values->data(), requests_);
    return copies;
  }

  System& system_;
  Routes whole_;                     // for a vector that has no halo to build on
  std::vector<Shipment> shipments_;  // for each vector
  std::vector<std::shared_ptr<Buffer<Scalar>>> buffers_;
  std::map<Name, Copies> saved_;
  std::set<Name> newest_;  // of the generation last begun
  Name anticipated_{-1, 0};
  Copies riding_;
  Requests requests_;
};

}  // namespace

std::unique_ptr<Policy> makeInRamPolicy(System& system) {
  return std::make_unique<InRamPolicy>(system);
}

}  // namespace ESR::ESR_INSTANCE
