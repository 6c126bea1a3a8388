// An agent that plays uniformly among the legal actions. It knows sparring by its .proto alone.

#include <grpcpp/grpcpp.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "sparring/v1/agent.grpc.pb.h"

namespace v1 = sparring::v1;

namespace {

std::string variable(const char* name) {
  if (const char* value = std::getenv(name)) return value;
  std::cerr << name << " is not set\n";
  std::exit(2);
}

// One little-endian uint16 for each row of the masks.
std::string choose(const std::string& masks, size_t actions, std::mt19937_64& random) {
  std::string chosen;
  std::vector<uint16_t> legal;
  for (size_t row = 0; row < masks.size(); row += (actions + 7) / 8) {
    legal.clear();
    for (size_t action = 0; action < actions; ++action) {
      if (static_cast<uint8_t>(masks[row + action / 8]) >> action % 8 & 1) legal.push_back(action);
    }
    uint16_t action = legal[std::uniform_int_distribution<size_t>(0, legal.size() - 1)(random)];
    chosen.push_back(static_cast<char>(action & 0xff));
    chosen.push_back(static_cast<char>(action >> 8));
  }
  return chosen;
}

}  // namespace

int main() {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  auto channel = grpc::CreateCustomChannel(variable("SPARRING_ADDRESS"),
                                           grpc::InsecureChannelCredentials(), arguments);
  grpc::ClientContext context;
  auto stream = v1::Arena::NewStub(channel)->Play(&context);

  v1::AgentMessage answer;
  v1::Hello* hello = answer.mutable_hello();
  hello->set_seat(std::atoi(variable("SPARRING_SEAT").c_str()));
  hello->set_token(variable("SPARRING_TOKEN"));
  hello->set_name("uniform, in C++");
  hello->set_markov(true);
  hello->set_skipped_lanes(true);
  stream->Write(answer);

  size_t actions = 0;
  std::mt19937_64 random;
  bool finished = false;
  for (v1::ServerMessage message; stream->Read(&message);) {
    if (message.has_welcome()) {
      const v1::Welcome& welcome = message.welcome();
      const v1::GameInfo& game = welcome.game();
      actions = welcome.seat() == 1 ? game.actions_1_size() : game.actions_2_size();
      random.seed(welcome.seed());
    } else if (message.has_observe()) {
      answer.mutable_act()->set_actions(choose(message.observe().now().legal(), actions, random));
      stream->Write(answer);
    } else if (message.has_finish()) {
      finished = true;
      stream->WritesDone();
    }
  }
  grpc::Status status = stream->Finish();
  if (!finished) std::cerr << "the match failed: " << status.error_message() << "\n";
  return finished ? 0 : 1;
}
