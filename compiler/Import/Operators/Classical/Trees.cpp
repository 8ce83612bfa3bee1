//===- Trees.cpp - The attributes of tree ensembles -----------------------===//

#include "compiler/Import/Operators/Classical/Forest.h"
#include "compiler/Import/Operators/Classical/Learning.h"

#include <cmath>
#include <set>

using namespace ingot;

/// In the order of TreeEnsemble's numbers.
static constexpr std::pair<StringRef, unsigned> comparisons[] = {
    {"BRANCH_LEQ", Forest::Less | Forest::Equal},
    {"BRANCH_LT", Forest::Less},
    {"BRANCH_GTE", Forest::Greater | Forest::Equal},
    {"BRANCH_GT", Forest::Greater},
    {"BRANCH_EQ", Forest::Equal},
    {"BRANCH_NEQ", Forest::Less | Forest::Greater | Forest::Missing}};
constexpr int64_t membershipMode = 6;
static constexpr StringRef aggregates[] = {"AVERAGE", "SUM", "MIN", "MAX"};

static SmallVector<double> getTensorReals(Node &n, StringRef name) {
  if (!n.has(name))
    return {};
  return llvm::map_to_vector(getElements(n, name),
                             [](const Number &x) { return x.getReal(); });
}

/// A list of floats, or its twin that is a tensor.
static SmallVector<double> getReals(Node &n, const Twine &name) {
  std::string twin = (name + "_as_tensor").str();
  return n.has(twin) ? getTensorReals(n, twin) : n.getFloats(name.str());
}

static SmallVector<int64_t> getColumn(Node &n, const Twine &name,
                                      size_t length) {
  SmallVector<int64_t> column = n.getInts(name.str());
  checkLength(n, name, column.size(), length);
  return column;
}

/// For each node, `Forest::Missing` if a missing value takes its true branch.
static SmallVector<unsigned> getMissingOutcomes(Node &n, size_t length) {
  StringRef name = "nodes_missing_value_tracks_true";
  if (n.getInts(name).empty())
    return SmallVector<unsigned>(length, 0);
  return llvm::map_to_vector(getColumn(n, name, length), [](int64_t tracks) {
    return tracks ? unsigned{Forest::Missing} : 0U;
  });
}

static Expr aggregate(Forest forest, Expr samples, int64_t targets,
                      StringRef how, DType type) {
  auto count = static_cast<double>(forest.roots.size());
  Fn fn = how == "MIN" ? Fn::Min : how == "MAX" ? Fn::Max : Fn::Add;
  Expr scores = std::move(forest).evaluate(samples, targets, fn, type);
  return how == "AVERAGE" ? scores / count : scores;
}

//===----------------------------------------------------------------------===//
// TreeEnsembleRegressor and TreeEnsembleClassifier
//===----------------------------------------------------------------------===//

/// `votes` is the prefix of the attributes that describe the leaves.
static Forest readNodeList(Node &n, StringRef votes) {
  n.ignore("nodes_hitrates");
  n.ignore("nodes_hitrates_as_tensor");
  std::vector<std::string> modes = n.getStrings("nodes_modes");
  size_t count = modes.size();
  auto trees = getColumn(n, "nodes_treeids", count);
  auto ids = getColumn(n, "nodes_nodeids", count);

  Forest forest;
  // The third member keeps any key apart from those that the map reserves.
  DenseMap<std::tuple<int64_t, int64_t, char>, int64_t> links(count);
  std::set<int64_t> seenTrees;
  int64_t numBranches = 0, numLeaves = 0;
  for (size_t i = 0; i < count; ++i) {
    int64_t link = modes[i] == "LEAF" ? ~numLeaves++ : numBranches++;
    if (!links.try_emplace({trees[i], ids[i], 0}, link).second)
      n.fail("has node " + Twine(ids[i]) + " twice in tree " + Twine(trees[i]));
    if (seenTrees.insert(trees[i]).second)
      forest.roots.push_back(link);
  }
  auto getLink = [&](int64_t tree, int64_t id) {
    auto found = links.find({tree, id, 0});
    if (found == links.end())
      n.fail("has no node " + Twine(id) + " in tree " + Twine(tree));
    return found->second;
  };

  auto features = getColumn(n, "nodes_featureids", count);
  auto ifTrue = getColumn(n, "nodes_truenodeids", count);
  auto ifFalse = getColumn(n, "nodes_falsenodeids", count);
  auto missing = getMissingOutcomes(n, count);
  SmallVector<double> thresholds = getReals(n, "nodes_values");
  checkLength(n, "nodes_values", thresholds.size(), count);
  for (size_t i = 0; i < count; ++i) {
    if (modes[i] == "LEAF")
      continue;
    const auto *comparison = llvm::find_if(comparisons, [&](const auto &entry) {
      return entry.first == modes[i];
    });
    if (comparison == std::end(comparisons))
      n.fail("has a node of the unknown mode '" + modes[i] + "'");
    forest.branches.push_back(
        {features[i], thresholds[i], comparison->second | missing[i],
         getLink(trees[i], ifTrue[i]), getLink(trees[i], ifFalse[i])});
  }

  forest.leaves.resize(numLeaves);
  SmallVector<double> weights = getReals(n, votes + "_weights");
  for (auto [tree, id, target, weight] :
       llvm::zip(getColumn(n, votes + "_treeids", weights.size()),
                 getColumn(n, votes + "_nodeids", weights.size()),
                 getColumn(n, votes + "_ids", weights.size()), weights))
    // Some converters give weights to branches too, which nothing reads.
    if (int64_t link = getLink(tree, id); link < 0)
      forest.leaves[~link].push_back({target, weight});
  return forest;
}

static Expr getScores(Node &n, Forest forest, int64_t targets, StringRef how) {
  bool isDouble = n.input(0).getType() == DType::F64 ||
                  (n.has("nodes_values_as_tensor") &&
                   n.getTensorDef("nodes_values_as_tensor").type == DType::F64);
  DType type = isDouble ? DType::F64 : DType::F32;
  // Floats compare exactly with any threshold.
  Expr samples =
      getSamples(n, n.input(0).getType() == DType::F32 ? DType::F32 : type);
  Expr scores = aggregate(std::move(forest), samples, targets, how, type);
  SmallVector<double> base = getReals(n, "base_values");
  if (base.empty())
    return scores;
  checkLength(n, "base_values", base.size(), targets);
  return scores + makeReals(n.getBuilder(), type, base);
}

static void importRegressor(Node &n, GraphBuilder &) {
  Expr scores = getScores(n, readNodeList(n, "target"), n.getInt("n_targets"),
                          n.getChoice("aggregate_function", aggregates));
  n.setResult(0, transformScores(scores, getPostTransform(n)), DType::F32);
}

static void importClassifier(Node &n, GraphBuilder &b) {
  SmallVector<Number> labels = getClassLabels(n, "classlabels_int64s");
  Forest forest = readNodeList(n, "class");
  PostTransform transform = getPostTransform(n);

  // With two classes, converters write only the second one's score, as class 0.
  // It is a probability if it cannot be negative, and otherwise a margin.
  bool isSingle =
      labels.size() == 2 && getReals(n, "base_values").size() < 2 &&
      llvm::all_of(n.getInts("class_ids"), [](int64_t id) { return id == 0; });
  Expr scores =
      getScores(n, std::move(forest), isSingle ? 1 : std::ssize(labels), "SUM");
  if (isSingle) {
    bool isProbability =
        transform != PostTransform::Logistic &&
        llvm::all_of(getReals(n, "class_weights"),
                     [](double weight) { return weight >= 0; });
    scores = b.concat({isProbability ? 1.0 - scores : -scores, scores}, 1);
  }
  n.setResult(0, pickLabels(scores, labels));
  n.setResult(1, transformScores(scores, transform), DType::F32);
}

//===----------------------------------------------------------------------===//
// TreeEnsemble
//===----------------------------------------------------------------------===//

/// Turns a branch into a chain of tests for equality, one for each member.
static void testMembers(Forest &forest, size_t index,
                        ArrayRef<double> members) {
  Forest::Branch head = forest.branches[index];
  // Without members, nothing but a missing value lies below this.
  head.threshold = members.empty() ? -HUGE_VAL : members.front();
  head.outcomes |= members.empty() ? Forest::Less : Forest::Equal;
  for (double member : members.drop_front(members.empty() ? 0 : 1)) {
    forest.branches.push_back(
        {head.feature, member, Forest::Equal, head.ifTrue, head.ifFalse});
    head.ifFalse = std::ssize(forest.branches) - 1;
  }
  forest.branches[index] = head;
}

static Forest readBranchList(Node &n) {
  n.ignore("nodes_hitrates");
  SmallVector<double> modes = getTensorReals(n, "nodes_modes");
  size_t count = modes.size();
  SmallVector<double> thresholds = getTensorReals(n, "nodes_splits");
  checkLength(n, "nodes_splits", thresholds.size(), count);
  auto toLink = [&](int64_t id, bool isLeaf) {
    if (id < 0 || (!isLeaf && id >= std::ssize(modes)))
      n.fail("has a tree that leads to a node that does not exist");
    return isLeaf ? ~id : id;
  };
  auto getLinks = [&](StringRef side) {
    auto links = getColumn(n, "nodes_" + side + "nodeids", count);
    for (auto [link, isLeaf] :
         llvm::zip(links, getColumn(n, "nodes_" + side + "leafs", count)))
      link = toLink(link, isLeaf != 0);
    return links;
  };

  Forest forest;
  for (int64_t root : n.getInts("tree_roots"))
    forest.roots.push_back(toLink(root, false));
  for (auto [feature, threshold, missing, ifTrue, ifFalse] : llvm::zip(
           getColumn(n, "nodes_featureids", count), thresholds,
           getMissingOutcomes(n, count), getLinks("true"), getLinks("false")))
    forest.branches.push_back({feature, threshold, missing, ifTrue, ifFalse});

  SmallVector<double> allMembers = getTensorReals(n, "membership_values");
  ArrayRef<double> sets = allMembers;
  for (auto [i, mode] : llvm::enumerate(modes)) {
    if (!(mode >= 0 && mode <= membershipMode))
      n.fail("has a node of an unknown mode");
    if (mode < membershipMode) {
      forest.branches[i].outcomes |= comparisons[static_cast<int>(mode)].second;
      continue;
    }
    if (sets.empty())
      n.fail("has too few sets in 'membership_values'");
    auto members = sets.take_until([](double x) { return std::isnan(x); });
    sets = sets.drop_front(std::min(members.size() + 1, sets.size()));
    testMembers(forest, i, members);
  }

  SmallVector<double> weights = getTensorReals(n, "leaf_weights");
  for (auto [target, weight] :
       llvm::zip(getColumn(n, "leaf_targetids", weights.size()), weights))
    forest.leaves.push_back({Forest::Vote{target, weight}});
  return forest;
}

static Expr importTreeEnsemble(Node &n, GraphBuilder &) {
  auto getCase = [&](StringRef name, int64_t count) {
    int64_t number = n.getInt(name);
    if (number < 0 || number >= count)
      n.fail("has the unknown " + name + " " + Twine(number));
    return number;
  };
  StringRef how = aggregates[getCase("aggregate_function", 4)];
  auto transform = static_cast<PostTransform>(getCase("post_transform", 5));
  Expr samples = widen(n.input(0, 2));
  Expr scores = aggregate(readBranchList(n), samples, n.getInt("n_targets"),
                          how, samples.getType());
  return transformScores(scores, transform);
}

namespace ingot {
void addTreesOperators(OperatorTable &table) {
  table.add("ai.onnx.ml.TreeEnsemble", importTreeEnsemble).scalar();
  table.add("ai.onnx.ml.TreeEnsembleRegressor", importRegressor).scalar();
  table.add("ai.onnx.ml.TreeEnsembleClassifier", importClassifier).scalar();
}
} // namespace ingot
