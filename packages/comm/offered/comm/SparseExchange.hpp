// Every rank sends what it likes to whom it likes, and no receiver knows beforehand.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "comm/Wire.hpp"

namespace ESR {

struct Message {
  int sender = 0;
  std::uint64_t label = 0;
  Bytes body;
};

class SparseExchange {
 public:
  // `body` and `rest` must live until deliver() returns. They arrive as one.
  void post(int receiver, std::uint64_t label, ByteSpan body, ByteSpan rest = {});
  void post(int receiver, std::uint64_t label, Bytes body);

  // Collective. Returns the messages to this rank, by sender and then in the order posted.
  // MPI_COMM_NULL stands for one process.
  std::vector<Message> deliver(MPI_Comm comm);

 private:
  struct Header {
    std::uint64_t label;
    std::uint64_t size;
    std::uint64_t sizeOfRest;
  };
  struct Outgoing {
    int receiver;
    Header header;
    const std::byte* body;
    const std::byte* rest;
  };

  std::vector<Message> deliverToSelf();

  std::vector<Outgoing> outgoing_;
  std::deque<Bytes> owned_;
};

// Collective. Has the rank rankFor(i) give answerTo(questions[i]).
template <class Answer, class Question, class RankFor, class AnswerTo>
std::vector<Answer> askRanks(MPI_Comm comm, const std::vector<Question>& questions,
                             const RankFor& rankFor, const AnswerTo& answerTo) {
  std::map<int, std::vector<std::size_t>> placesOf;
  for (std::size_t i = 0; i < questions.size(); ++i) placesOf[rankFor(i)].push_back(i);
  SparseExchange exchange;
  for (const auto& [rank, places] : placesOf) {
    std::vector<Question> asked;
    asked.reserve(places.size());
    for (const std::size_t place : places) asked.push_back(questions[place]);
    exchange.post(rank, 0, pack(asked));
  }
  for (const Message& message : exchange.deliver(comm)) {
    std::vector<Answer> given;
    for (const Question& question : unpack<std::vector<Question>>(spanOf(message.body)))
      given.push_back(answerTo(question));
    exchange.post(message.sender, 0, pack(given));
  }
  std::vector<Answer> answers(questions.size());
  for (const Message& message : exchange.deliver(comm)) {
    auto place = placesOf[message.sender].begin();
    for (Answer& answer : unpack<std::vector<Answer>>(spanOf(message.body)))
      answers[*place++] = std::move(answer);
  }
  return answers;
}

}  // namespace ESR
