#include "InRamPolicy.hpp"

#include <map>
#include <utility>

namespace ESR {
namespace {

class InRamPolicy final : public Policy {
 public:
  explicit InRamPolicy(System& system)
      : system_(system),
        whole_(connect(system.comm, planExtraSends(Placement(system.domains), system.rank,
                                                   system.rows(), {}, system.plan.copies))),
        x_(whole_, Tag::CopyOfX),
        r_(whole_, Tag::CopyOfR),
        p_(whole_, Tag::CopyOfP),
        requests_(system.comm) {}

  void anticipate(int /*iteration*/, const Columns& /*p*/) override {
    previousP_ = rideOnProduct();
  }

  void begin(const Generation& generation, bool productFollows) override {
    std::map<Field, Copies>& saved = saved_[generation.iteration()];
    const Slot& slot = *generation.slot;
    for (const Field field : fieldsOf(generation.contents)) {
      switch (field) {
        case Field::X:
          saved[field] = ship(x_, slot.x);
          break;
        case Field::R:
          saved[field] = ship(r_, slot.r);
          break;
        case Field::P:
          saved[field] = productFollows && system_.matrixProduct() != nullptr ? rideOnProduct()
                                                                              : ship(p_, slot.p);
          break;
        case Field::PreviousP:
          saved[field] = std::exchange(previousP_, {});
          break;
      }
    }
  }

  // The messages have had the whole product to travel in. Waiting for the rest here frees the older
  // generation at once, which saves a slot.
  bool poll(bool /*wait*/) override {
    requests_.wait();
    riding_ = {};
    return true;
  }

  void release(int iteration) override { saved_.erase(iteration); }

  void offer(int iteration, Field field, RowTransfer& transfer) const override {
    const Copies& copies = saved_.at(iteration).at(field);
    const double* values = copies.values->data();
    for (const Routes* routes : copies.routes) {
      for (const Route& route : routes->receives) {
        for (const RowRun& run : route.runs) {
          const auto count = static_cast<BlockId>(run.count);
          transfer.offer({system_.layout.starts[route.rank] + run.first, count}, values);
          values += count * system_.width();
        }
      }
    }
  }

  std::size_t redundantBytes() const override {
    std::size_t bytes = 0;
    for (const auto& buffer : buffers_) bytes += buffer->size() * sizeof(double);
    return bytes;
  }

 private:
  // Other ranks' entries of one vector, in the order of the routes that brought them.
  struct Copies {
    std::shared_ptr<Buffer<double>> values;
    std::vector<const Routes*> routes;
  };

  std::shared_ptr<Buffer<double>> unusedBuffer() {
    for (const auto& buffer : buffers_) {
      if (buffer.use_count() == 1) return buffer;
    }
    return buffers_.emplace_back(std::make_shared<Buffer<double>>());
  }

  // With a period of 1, the same copies serve one generation as P and the next as PreviousP.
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
  Routes whole_;  // for a vector that has no halo to build on
  Shipment x_;
  Shipment r_;
  Shipment p_;
  std::vector<std::shared_ptr<Buffer<double>>> buffers_;
  std::map<int, std::map<Field, Copies>> saved_;
  Copies riding_;
  Copies previousP_;
  Requests requests_;
};

}  // namespace

std::unique_ptr<Policy> makeInRamPolicy(System& system) {
  return std::make_unique<InRamPolicy>(system);
}

}  // namespace ESR
