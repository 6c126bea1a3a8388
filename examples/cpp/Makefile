PROTO := ../../proto
BUILD ?= ../../target/cpp
STUBS := $(addprefix $(BUILD)/sparring/v1/,common.pb.cc agent.pb.cc agent.grpc.pb.cc)

$(BUILD)/agent: agent.cc $(PROTO)/sparring/v1/agent.proto $(PROTO)/sparring/v1/common.proto
	mkdir -p $(BUILD)
	protoc -I$(PROTO) --cpp_out=$(BUILD) --grpc_out=$(BUILD) \
		--plugin=protoc-gen-grpc="$$(command -v grpc_cpp_plugin)" $(filter %.proto,$^)
	$(CXX) -std=c++17 -Wall $(CXXFLAGS) -I$(BUILD) agent.cc $(STUBS) \
		$$(pkg-config --cflags --libs grpc++ protobuf) -o $@
