# RUN: %pytest %s
"""A model with an input for each column takes a CSV file, a data frame and C's strings."""

import ingot
import numpy as np
import pandas as pd
import pytest
from harness import call, run, write_model

MODEL = """g (string[n, 1] city, float[n, 1] net_pay, int64[n, 1] age)
    => (string[n, 1] name, float[n, 1] sum) {
  name = Identity(city)
  years = Cast <to = 1> (age)
  sum = Add(net_pay, years)
}"""
MATRIX = "g (float[n, 2] x) => (float[n, 2] y) { y = Neg(x) }"
ROWS = 'age,id,net pay,city\n3,0,1.5,"São, ""P""\naulo"\n4,1,,\n'
PROGRAM = r"""#include "model.h"
#include <stdio.h>
static char workspace[MODEL_WORKSPACE_BYTES];
int main(void) {
  ingot_string cities[] = {{"Oslo, Norway", 4}, {0, 0}}, room[4];
  const float pay[] = {1, 2};
  const int64_t ages[] = {3, 4};
  float sums[2];
  model_dims dims = {2};
  ingot_context context = {workspace, sizeof(workspace)};
  ingot_value names = {0};
  names.data = room;
  names.capacity = 2 * sizeof(ingot_string);
  if (model_run(&context, &dims, cities, pay, ages, &names, sums) != INGOT_ERROR_CAPACITY)
    return 1;
  names.capacity = names.length;
  if (model_run(&context, &dims, cities, pay, ages, &names, sums))
    return 2;
  printf("[%s] [%s] %d; ", room[0].data, room[1].data, (int)(names.length - 2 * sizeof(ingot_string)));
  cities[1].length = 1;
  model_run(&context, &dims, cities, pay, ages, &names, sums);
  puts(context.message);
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables")
    for name, graph in (("columns", MODEL), ("matrix", MATRIX)):
        model = write_model(path / f"{name}.onnxtxt", graph)
        run("compile", model, "-o", path / f"lib{name}.so", "--cpu=native")
    return path


def score(folder, name, text, status=0):
    (folder / "rows.csv").write_bytes(
        text if isinstance(text, bytes) else text.encode()
    )
    return run(
        "run",
        f"./lib{name}.so",
        "-i",
        "rows.csv",
        "-o",
        "out",
        cwd=folder,
        status=status,
    )


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + ROWS.replace("city\n", "city\r\n") + "\n,,,\n",
        'AGE, City, Net Pay\n3, "São, ""P""\naulo", 1.5\n  \n4, , NA',
        'Staff\n\nage;city;net_pay\n3.0;"São, ""P""\naulo"; 1.5\n4;;NA',
    ],
)
def test_csv_as_saved(folder, text):
    score(folder, "columns", text)
    assert np.load(folder / "out/output_0.npy").tolist() == [['São, "P"\naulo'], [""]]
    np.testing.assert_array_equal(
        np.load(folder / "out/output_1.npy"), [[4.5], [np.nan]]
    )


@pytest.mark.parametrize(
    "text", ["1,2\n3,4\n", "a,b\n1,2\n3,4", ",0,1\n0,1,2\n1,3,4\n"]
)
def test_csv_as_a_matrix(folder, text):
    score(folder, "matrix", text)
    assert np.load(folder / "out/output_0.npy").tolist() == [[-1, -2], [-3, -4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS.replace("city", "citi"), "line 1 has no column 'city'"),
        (ROWS.replace("id", "age"), "has the column 'age' twice"),
        (ROWS + "5,2,1.5x,Oslo\n", "line 5, column 'net pay': '1.5x' is not a number"),
        (
            ROWS + "5.5,2,1,Oslo\n",
            "line 5, column 'age': '5.5' is not a number of type int64",
        ),
        (ROWS + '5,2,"1,5",Oslo\n', "write a decimal point"),
        (ROWS + "5,2,1\n", "line 5 has 3 cells, but line 1 has 4"),
        (ROWS + '5,2,1,"Oslo\n', "line 5 has a quote out of place"),
        (ROWS.encode("latin-1"), "line 2 is not UTF-8"),
    ],
)
def test_csv_faults(folder, text, message):
    assert message in score(folder, "columns", text, status=1)


def test_data_frames(folder):
    model = ingot.load(folder / "libcolumns.so")
    frame = pd.DataFrame(
        {"age": [3, 4], "net pay": [1.5, None], "city": ["São", ""], 7: 0}
    )
    for variant in (frame, frame.convert_dtypes(), frame.astype({"city": "category"})):
        names, sums = model.run(None, variant)
        assert names.tolist() == [["São"], [""]]
        np.testing.assert_array_equal(sums, [[4.5], [np.nan]])
    assert model.run(None, frame[:0])[0].shape == (0, 1)
    for bad, message in (
        (frame.drop(columns="city"), "no columns named 'city'"),
        (frame.assign(city=["a", None]), "'city' lacks a value in row 1"),
        (frame.assign(age=[1, 2.5]), "'age' has values that do not fit"),
        (frame.assign(**{"net pay": ["1", "x"]}), "'net_pay' is not of float32"),
    ):
        with pytest.raises(ingot.Error, match=message):
            model.run(None, bad)
    matrix = ingot.load(folder / "libmatrix.so")
    assert matrix.run(None, pd.DataFrame({"x": [1], "b": [2.5]}))[0].tolist() == [
        [-1, -2.5]
    ]


def test_from_c_without_a_heap(folder):
    run(
        "compile",
        "columns.onnxtxt",
        "-o",
        "libmodel.a",
        "--dim=n=1..2",
        "--cpu=native",
        cwd=folder,
    )
    (folder / "main.c").write_text(PROGRAM)
    call("clang", "-fuse-ld=lld", "main.c", "libmodel.a", "-lm", "-pthread", cwd=folder)
    assert call("./a.out", cwd=folder) == (
        "[Oslo] [] 5; string 1 of input 'city' has a length, but no data\n"
    )
