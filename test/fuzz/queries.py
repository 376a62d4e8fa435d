"""Random query shapes. Each has just one right answer, within what its outputs' Match allows."""

from dataclasses import replace
from itertools import count
from random import Random

from . import grammar
from .expressions import Expressions, Reference, Scope, match_of_representative
from .layers import Layers, Select, Source
from .schema import Table
from .tree import ABSENT, CLAUSE, FIXED, FROM, Constant, Match, Node, Output, Query, listed, node
from .values import AMBIGUOUS
from .windows import Windows

# The most rows that a join may yield if every pair matches.
MOST_PAIRS = 30_000

# The most times that a correlated subquery may run.
MOST_RESCANS = 60

# The most rows under a window, since PostgreSQL may add up each frame anew.
_MOST_WINDOWED = 650

# Of the inputs of a join. In a third of the shapes, the first input is always a subquery.
_SUBQUERY_SHARE = 0.18

# Of the shapes with joins or groups, those whose expressions have a correlated subquery.
_CORRELATED_SHARE = 0.2

# Of the inputs and joins, those that are joined with an array, VALUES or a series for each row.
_UNNESTED_SHARE = 0.05

_DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
_COMPARISONS = ["<", "<=", ">", ">=", "<>"]
_GROUPINGS = [*["{}"] * 9, "ROLLUP ({})", "CUBE ({})", "GROUPING SETS ({0}, ({0}), ())"]
_JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
_SET_OPERATIONS = ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]

# Types that can be compared for equality with one another.
_COMPARABLE = [grammar.FAMILIES[name] for name in ("integer", "number", "moment", "string")]

# Types whose inequalities make a range join.
_RANGED = {*grammar.FAMILIES["number"], *grammar.FAMILIES["moment"], "time", "oid", "bool"}


def _number(*choices: int) -> Constant:
    return Constant(lambda rng, _: str(rng.choice(choices)))


class Shapes:
    def __init__(self, rng: Random, tables: list[Table]) -> None:
        self._rng = rng
        self._tables = tables
        self._expressions = Expressions(rng)
        self._windows = Windows(rng, self._expressions)
        self._aliases = (f"r{number}" for number in count(1))
        self._layers = Layers(rng, self._aliases)
        self._subquery_share = rng.choice([_SUBQUERY_SHARE, _SUBQUERY_SHARE, 1.0])

    def query(self) -> Query:
        if self._chance(0.15):
            return self._windowed()
        return self._rng.choice([self._single_rows, self._rows, self._groups, self._groups])()

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability

    def _table(self, most_rows: int) -> Source:
        fitting = [table for table in self._tables if table.most_rows <= most_rows]
        table = self._rng.choice(fitting + fitting[:1] or self._tables[-1:])
        alias = next(self._aliases)
        scope = [Reference(f"{alias}.{column.name}", column.type) for column in table.columns]
        scope.append(Reference(f"{alias}.id", "int4"))
        return Source(node(FROM, f"{table.name} {alias}"), scope, table.most_rows)

    def _series(self) -> Source:
        alias = next(self._aliases)
        kind = self._rng.choice(["int4", "int8"])
        start, end, step = _number(-3, 0, 1, 9), _number(-4, 1, 6, 12), _number(1, 1, 1, 3, -1)
        sql = node(FROM, "generate_series(", start, f"::{kind}, ", end, ", ", step, f") {alias}")
        return Source(sql, [Reference(alias, kind)], 16)

    def _select(self, values: list[Node], source: Source, outer: Scope) -> Node:
        where = self._where(source, outer, 0.4)
        return node(FIXED, "SELECT ", listed(values), " FROM ", source.sql, where)

    def _grouped_select(self, most_rows: int, outer: Scope) -> Select:
        rng, expressions = self._rng, self._expressions
        source = self._joins(rng.choice([1, 1, 2]), most_rows)
        kinds = [k for k in grammar.FAMILIES["any"] if k not in AMBIGUOUS]
        keys = [expressions.key(k, source.scope) for k in rng.sample(kinds, rng.randint(0, 2))]
        values = keys + [
            expressions.aggregate(source.scope, Match.SAME).value
            for _ in range(rng.randint(0 if keys else 1, 3))
        ]
        numbers = ", ".join(str(number + 1) for number in range(len(keys)))
        select = self._select(values, source, outer)
        grouping = numbers and " GROUP BY " + rng.choice(_GROUPINGS).format(numbers)
        select = node(FIXED, select, grouping, self._having(source))
        return Select(select, [value.kind for value in values], source.most_rows)

    def _plain_select(self, most_rows: int, outer: Scope, arms: int) -> Select:
        """A UNION ALL if it has several arms. Each may then start with constants that label it."""
        rng, expressions = self._rng, self._expressions
        labels = (
            rng.choice([[], ["text"], ["text"], ["int4"], ["text", "bool"]]) if arms > 1 else []
        )
        kinds = ["int4", *(expressions.any_type() for _ in range(4 - len(labels)))]
        selects, rows = [], 0
        for _ in range(arms):
            source = self._joins(rng.choice([1, 1, 1, 2]), most_rows)
            values = [expressions.constant(kind) for kind in labels]
            values += [expressions.key(kind, source.scope + outer) for kind in kinds]
            selects.append(self._select(values, source, outer))
            rows += source.most_rows
        others = (node(CLAUSE, " UNION ALL ", select) for select in selects[1:])
        return Select(node(FIXED, selects[0], *others), labels + kinds, rows)

    def _order_by(self, numbers: list[int]) -> str:
        keys = (f"{number}{self._rng.choice(_DIRECTIONS)}" for number in numbers)
        return " ORDER BY " + ", ".join(keys)

    def _cut(self, select: Select) -> Select:
        """Keeps the same rows however ties are broken: all of them, or among identical rows."""
        rng = self._rng
        numbers = rng.sample(range(1, len(select.kinds) + 1), len(select.kinds))
        if any(kind in AMBIGUOUS or kind == "jsonb" for kind in select.kinds) or self._chance(0.2):
            order = self._order_by(numbers[: rng.randint(1, 3)])
            cut = node(CLAUSE, order, " FETCH FIRST ", _number(1, 3, 20), " ROWS WITH TIES")
        elif self._chance(0.3):
            names = ", ".join(f"c{number}" for number in sorted(numbers))
            head = f"SELECT DISTINCT ON ({numbers[0]}) * FROM ("
            tail = f") {next(self._aliases)} ({names}){self._order_by(numbers)}"
            return replace(select, sql=node(FIXED, head, select.sql, tail))
        else:
            offset = rng.choice(["", "", " OFFSET 2"])
            cut = node(CLAUSE, self._order_by(numbers), " LIMIT ", _number(1, 2, 5, 30), offset)
        return replace(select, sql=node(FIXED, select.sql, cut))

    def _set_operation(self, most_rows: int, outer: Scope) -> Select:
        """It has few columns, so that its arms have rows in common."""
        rng, expressions = self._rng, self._expressions
        exact = [k for k in grammar.FAMILIES["any"] if k not in AMBIGUOUS]
        kinds = rng.choices(exact, k=rng.choice([1, 1, 2]))
        arms, rows = [], 0
        for _ in range(rng.choice([2, 2, 3, 4])):
            source = self._joins(rng.choice([1, 1, 1, 2]), most_rows)
            values = [expressions.key(kind, source.scope) for kind in kinds]
            arms.append(self._select(values, source, outer))
            rows += source.most_rows
        others = (node(CLAUSE, f" {rng.choice(_SET_OPERATIONS)} ", arm) for arm in arms[1:])
        return Select(node(FIXED, arms[0], *others), kinds, rows)

    def _window_calls(self, source: Source, keys: list[Node]) -> list[Node]:
        """Over the source's groups by these keys, or without keys over its rows."""
        scope, unique = source.scope, keys
        if keys:
            scope = [Reference(key, key.kind) for key in keys] + self._aggregates(source)
        else:
            names = [str(reference.sql) for reference in scope]
            ids = sorted({f"{name.split('.')[0]}.id" for name in names})
            unique = [node("int4", name) for name in ids] if set(ids) <= set(names) else []
        return [self._windows.call(scope, unique) for _ in range(self._rng.choice([1, 1, 2, 3]))]

    def _windowed_select(self, most_rows: int, outer: Scope) -> Select:
        source = self._joins(self._rng.choice([1, 1, 2]), min(most_rows, _MOST_WINDOWED))
        values = [self._expressions.key(kind, source.scope) for kind in ("int4", "text")]
        values += self._window_calls(source, [])
        select = self._select(values, source, outer)
        return Select(select, [value.kind for value in values], source.most_rows)

    def _listed_set_select(self, most_rows: int, outer: Scope) -> Select:
        """A set-returning function in the select list, which may be a key of groups."""
        rng, expressions = self._rng, self._expressions
        source = self._joins(rng.choice([1, 1, 2]), most_rows // grammar.MOST_ELEMENTS)
        call = expressions.expand(rng.choice(grammar.UNNESTED["text"]), FIXED, source.scope, 0)
        values = [node("text", call), expressions.key("int4", source.scope)]
        grouping = rng.choice(["", " GROUP BY 1, 2"])
        if grouping:
            values.append(expressions.aggregate(source.scope, Match.SAME).value)
        select = node(FIXED, self._select(values, source, outer), grouping)
        kinds = [value.kind for value in values]
        return Select(select, kinds, source.most_rows * grammar.MOST_ELEMENTS)

    def _subquery(self, most_rows: int, outer: Scope) -> Source:
        """Its values are exact, since the query around it computes with them."""
        if self._chance(0.15):
            select = self._windowed_select(most_rows, outer)
        elif self._chance(_UNNESTED_SHARE):
            select = self._listed_set_select(most_rows, outer)
        elif self._chance(0.25):
            select = self._set_operation(most_rows, outer)
        elif self._chance(0.4):
            select = self._grouped_select(most_rows, outer)
        else:
            select = self._plain_select(most_rows, outer, self._rng.choice([1, 1, 2, 2, 3]))
        if self._chance(0.6 if outer else 0.25):
            select = self._cut(select)
        return self._layers.around(select, lateral=bool(outer))

    def _table_or_named(self, most_rows: int) -> Source:
        named = self._layers.again(most_rows) if self._chance(0.5) else None
        return named or self._table(most_rows)

    def _input(self, most_rows: int, outer: Scope) -> Source:
        # A subquery's inputs may be subqueries again, but ever more rarely.
        if self._chance(self._subquery_share):
            self._subquery_share = min(self._subquery_share / 2, _SUBQUERY_SHARE)
            return self._subquery(most_rows, outer if self._chance(0.4) else [])
        return self._series() if self._chance(0.04) else self._table_or_named(most_rows)

    def _key_pair(self, left: Scope, right: Scope) -> tuple[Node, Node] | None:
        rng = self._rng
        pairs = [
            (a.type, b.type)
            for a in left
            for b in right
            if a.type == b.type != "jsonb"
            or (self._chance(0.15) and any({a.type, b.type} <= set(f) for f in _COMPARABLE))
        ]
        if not pairs:
            return None
        a, b = rng.choice(pairs)
        return self._expressions.key(a, left), self._expressions.key(b, right)

    def _equality(self, left: Scope, right: Scope, operator: str = "=") -> Node:
        pair = self._key_pair(left, right)
        if pair is None:
            return node("bool", "true")
        return node("bool", "(", pair[0], f" {operator} ", pair[1], ")")

    def _range(self, left: Scope, right: Scope) -> list[Node]:
        """One or two inequalities: a point of either side in an interval, or two intervals."""
        rng, expressions = self._rng, self._expressions
        pair = self._key_pair(*([r for r in side if r.type in _RANGED] for side in (left, right)))
        if pair is None:
            return [self._equality(left, right, "<")]
        a, b = pair
        other_a, other_b = expressions.key(a.kind, left), expressions.key(b.kind, right)
        c, d = rng.choice([(a, other_b), (other_a, b), (other_a, other_b)])
        terms = [
            node("bool", "(", a, rng.choice([" < ", " <= "]), b, ")"),
            node("bool", "(", c, rng.choice([" > ", " >= "]), d, ")"),
        ]
        return rng.sample(terms, rng.choice([1, 2, 2]))

    def _join_condition(self, left: Scope, right: Scope, needs_equality: bool) -> Node:
        if needs_equality or self._chance(0.65):
            terms = [self._equality(left, right)]
        elif self._chance(0.45):
            terms = self._range(left, right)
        else:
            operator = self._rng.choice(["IS NOT DISTINCT FROM", "IS NOT DISTINCT FROM", "<", "<>"])
            terms = [self._equality(left, right, operator)]
        if self._chance(0.15):
            terms.append(self._equality(left, right))
        if self._chance(0.3):
            terms.append(self._expressions.condition(left + right))
        return node("bool", *listed(terms, " AND ").parts)

    def _unnested(self, source: Source) -> Source:
        rng, alias = self._rng, next(self._aliases)
        kind = rng.choice(list(grammar.UNNESTED))
        call = self._expressions.expand(rng.choice(grammar.UNNESTED[kind]), FIXED, source.scope, 0)
        scope = [Reference(f"{alias}.v", kind)]
        names = f" {alias} (v)"
        if self._chance(0.3):
            kind = self._expressions.any_type()
            values = (self._expressions.key(kind, source.scope) for _ in range(rng.choice([2, 3])))
            call = node(FIXED, "(VALUES ", listed([node(FIXED, "(", v, ")") for v in values]), ")")
            scope = [Reference(f"{alias}.v", kind)]
        elif self._chance(0.2):
            ends = [self._expressions.key("int4", source.scope) for _ in range(2)]
            call = node(FIXED, "generate_series(", ends[0], " % 2, ", ends[1], " % 2)")
            scope = [Reference(f"{alias}.v", "int4")]
        elif self._chance(0.5):
            scope.append(Reference(f"{alias}.n", "int8"))
            names = f" WITH ORDINALITY {alias} (v, n)"
        scope = source.scope + scope * 6
        on = self._expressions.condition(scope) if self._chance(0.3) else "true"
        join = rng.choice([" JOIN LATERAL ", " LEFT JOIN LATERAL "])
        sql = node(FROM, "(", source.sql, join, call, names, " ON ", on, ")")
        return Source(sql, scope, source.most_rows * grammar.MOST_ELEMENTS)

    def _joins(self, inputs: int, most_rows: int) -> Source:
        room = most_rows // grammar.MOST_ELEMENTS
        if room >= self._tables[-1].most_rows ** inputs and self._chance(_UNNESTED_SHARE):
            return self._unnested(self._joins(inputs, room))
        if inputs == 1:
            return self._input(most_rows, [])
        on_the_right = self._rng.choice([1, 1, 1, inputs - 1])
        smallest = self._tables[-1].most_rows
        left = self._joins(inputs - on_the_right, most_rows // smallest**on_the_right)
        room = most_rows // left.most_rows
        join = self._rng.choice(_JOINS)
        if on_the_right > 1:
            right = self._joins(on_the_right, room)
        else:
            lateral = join in ("JOIN", "LEFT JOIN") and left.most_rows <= MOST_RESCANS
            right = self._input(room, left.scope if lateral else [])
        on = self._join_condition(left.scope, right.scope, join == "FULL JOIN")
        sql = node(FROM, "(", left.sql, f"\n  {join} ", right.sql, " ON ", on, ")")
        return Source(sql, left.scope + right.scope, left.most_rows * right.most_rows)

    def _sublink(self, source: Source) -> Node:
        """A condition that the planner makes a semi join, an anti join or a subplan of."""
        inner = self._table_or_named(MOST_PAIRS * 4 // source.most_rows)
        negation = self._rng.choice(["", "NOT "])
        pairs = [
            self._key_pair(source.scope, inner.scope) for _ in range(self._rng.choice([1, 1, 2]))
        ]
        operands = [pair for pair in pairs if pair is not None]
        if self._chance(0.5) or not operands:
            on = self._join_condition(source.scope, inner.scope, False)
            return node("bool", f"{negation}EXISTS (SELECT FROM ", inner.sql, " WHERE ", on, ")")
        select = self._select([pair[1] for pair in operands], inner, [])
        tested = listed([pair[0] for pair in operands])
        return node("bool", "((", tested, f") {negation}IN (", select, "))")

    def _scalar_subquery(self, source: Source) -> Node:
        inner = self._table_or_named(MOST_PAIRS)
        value = self._expressions.aggregate(inner.scope, Match.SAME).value
        outer = source.scope if source.most_rows <= MOST_RESCANS and self._chance(0.7) else []
        return node(value.kind, "(", self._select([value], inner, outer), ")")

    def _correlation(self, inner: Source, outer: Scope) -> Node:
        """A WHERE clause that mostly has just the equalities that become a table's keys."""
        rng = self._rng
        operators = rng.choices(["=", "IS NOT DISTINCT FROM"], [6, 1], k=rng.choice([1, 1, 1, 2]))
        if self._chance(0.15):
            operators.append(rng.choice(_COMPARISONS))
        terms = [self._equality(*rng.sample([inner.scope, outer], 2), o) for o in operators]
        terms += [
            self._expressions.condition(scope)
            for scope, probability in [(inner.scope, 0.3), (outer, 0.1)]
            if self._chance(probability)
        ]
        if self._chance(0.1):
            terms.append(self._expressions.condition(inner.scope + outer))
        if self._chance(0.1):
            terms.append(self._equality(inner.scope, self._with_correlated(inner)[-1:], "<>"))
        return node(CLAUSE, " WHERE ", node("bool", *listed(terms, " AND ").parts))

    def _correlated(self, source: Source) -> Node:
        rng, expressions = self._rng, self._expressions
        inner = self._joins(rng.choice([1, 1, 1, 2]), max(MOST_PAIRS * 4 // source.most_rows, 1))
        rows = node(FIXED, " FROM ", inner.sql, self._correlation(inner, source.scope))
        form = rng.choice(
            ["aggregate"] * 4 + ["row", "first", "exists", "quantified", "quantified"]
        )
        if form == "quantified" and (pair := self._key_pair(source.scope, inner.scope)):
            test = rng.choice(["=", "=", *_COMPARISONS]) + rng.choice([" ANY", " ALL"])
            return node("bool", "(", pair[0], f" {test} (SELECT ", pair[1], rows, "))")
        if form == "row":
            value = expressions.key(expressions.any_type(), inner.scope + source.scope[:2])
            return node(value.kind, "(SELECT ", value, rows, ")")
        if form == "first":
            (value,), select = self._first_rows(inner, rows, 1, 1)
            return node(value.kind, select)
        if form != "aggregate":
            return node("bool", "EXISTS (SELECT", rows, ")")
        aggregates = self._aggregates(inner)
        scope = aggregates * 4 + rng.sample(source.scope, 1)
        value = expressions.value(aggregates[0].type, scope, rng.choice([0, 0, 1]))
        having = node(CLAUSE, " HAVING ", expressions.condition(scope))

        # HAVING gives the subquery one group, even if its value turns out to have no aggregate.
        one_row = " HAVING count(*) >= 0" if self._chance(0.8) else having
        return node(value.kind, "(SELECT ", value, rows, one_row, ")")

    def _first_rows(
        self, inner: Source, rows: Node, columns: int, limit: int
    ) -> tuple[list[Node], Node]:
        """A subquery that is ordered by all its columns, whose equal values are identical."""
        exact = [k for k in grammar.FAMILIES["any"] if k not in AMBIGUOUS]
        kinds = self._rng.choices(exact, k=columns)
        values = [self._expressions.key(kind, inner.scope) for kind in kinds]
        order = self._order_by(self._rng.sample(range(1, columns + 1), columns))
        return values, node(FIXED, "(SELECT ", listed(values), rows, f"{order} LIMIT {limit})")

    def _with_lateral(self, source: Source) -> Source:
        inner = self._joins(1, MOST_PAIRS * 4 // source.most_rows)
        values = [self._expressions.aggregate(inner.scope, Match.SAME).value for _ in range(2)]
        rows = node(FIXED, " FROM ", inner.sql, self._correlation(inner, source.scope))
        alias = next(self._aliases)
        select = node(FIXED, "(SELECT ", listed(values), rows, self._having(inner), ")")
        most = self._rng.choice([1, 1, 1, 3])
        if most > 1 or self._chance(0.2):
            values, select = self._first_rows(inner, rows, 2, most)
        scope = [Reference(f"{alias}.v{n}", value.kind) for n, value in enumerate(values)]
        on = self._expressions.condition(scope + source.scope) if self._chance(0.4) else "true"
        join = self._rng.choice([" JOIN LATERAL ", " LEFT JOIN LATERAL "])
        sql = node(FROM, "(", source.sql, join, select, f" {alias} (v0, v1) ON ", on, ")")
        return Source(sql, source.scope + scope * 8, source.most_rows * most)

    def _with_correlated(self, source: Source) -> Scope:
        value = self._correlated(source)
        return source.scope + [Reference(value, value.kind)] * len(source.scope)

    def _where(self, source: Source, outer: Scope, probability: float) -> Node:
        terms = [self._equality(source.scope, outer)] if outer else []
        if self._chance(probability):
            terms.append(self._expressions.condition(source.scope))
        if self._chance(probability / 3):
            terms.append(self._sublink(source))
        if not terms:
            return ABSENT
        condition = listed(terms, " OR " if self._chance(0.2) else " AND ")
        return node(CLAUSE, " WHERE ", node("bool", *condition.parts))

    def _aggregates(self, source: Source) -> Scope:
        values = [self._expressions.aggregate(source.scope, Match.SAME).value for _ in range(2)]
        return [Reference(value, value.kind) for value in values]

    def _having(self, source: Source) -> Node:
        if not self._chance(0.25):
            return ABSENT
        if self._chance(0.5):
            return node(CLAUSE, " HAVING ", self._expressions.condition(self._aggregates(source)))
        value = self._expressions.aggregate(source.scope, Match.EQUAL).value
        operator = self._rng.choice([">", "<=", "<>", "IS DISTINCT FROM"])
        constant = self._expressions.constant(value.kind)
        return node(CLAUSE, " HAVING ", value, f" {operator} ", constant)

    def _source(self) -> Source:
        if self._chance(_CORRELATED_SHARE):
            source = self._joins(self._rng.choice([1, 1, 2]), MOST_PAIRS // 10)
            if self._chance(0.2):
                return self._with_lateral(source)
            return replace(source, scope=self._with_correlated(source))
        source = self._joins(self._rng.choice([1, 1, 2, 2, 2, 3, 3, 4]), MOST_PAIRS)
        if not self._chance(0.15):
            return source
        value = self._sublink(source) if self._chance(0.4) else self._scalar_subquery(source)
        return replace(source, scope=source.scope + [Reference(value, value.kind)] * 8)

    def _limited(self, query: Query) -> Query:
        """Rows that tie in the order may differ in which of several equal values they hold."""
        outputs = [
            replace(
                output,
                match=match_of_representative(output.value.kind),
                direction=self._rng.choice(_DIRECTIONS),
            )
            for output in query.outputs
        ]
        self._rng.shuffle(outputs)
        most = "ALL" if self._chance(0.3) else _number(1, 2, 5, 30)
        limit = node(FIXED, " LIMIT ", most, " OFFSET ", _number(0, 0, 0, 3))
        distinct_on = self._rng.randint(1, 2) if self._chance(0.25) and not query.distinct else 0
        return replace(query, outputs=tuple(outputs), limit=limit, distinct_on=distinct_on)

    def _single_rows(self) -> Query:
        """Deep expressions, as keys or arguments so that the device computes them.

        Few rows are read at a time, since an error in one hides the values of all.
        """
        rng = self._rng
        source = self._table(MOST_PAIRS)
        row = source.scope[-1].sql
        outputs = [Output(node(FIXED, row), is_key=True)]
        for _ in range(rng.randint(2, 4)):
            kind = rng.choice([self._expressions.any_type(), "bool", "numeric"])
            value = self._expressions.value(kind, source.scope, rng.randint(1, 3))
            calls = ["", "max"] if kind in grammar.HAS_EXTREMES else [""]
            call = rng.choice(calls + (["sum"] if kind in grammar.HAS_SUM else []))
            outputs.append(Output(node(FIXED, call, "(", value, ")"), is_key=not call))

        def some_rows(rng: Random, wildness: float) -> str:
            first = rng.randint(1, source.most_rows)
            return f"{first} AND {first + rng.choice([0, 0, 2] if wildness > 0.2 else [2, 30])}"

        where = node(CLAUSE, f" WHERE {row} BETWEEN ", Constant(some_rows))
        return Query(tuple(outputs), source.sql, where, errors_are_certain=True)

    def _rows(self) -> Query:
        source = self._source()
        distinct = self._chance(0.2)
        outputs = []
        for reference in self._rng.choices(source.scope, k=self._rng.randint(1, 5)):
            kind = "text" if reference.type == "jsonb" else reference.type
            match = match_of_representative(kind) if distinct else Match.SAME
            outputs.append(Output(self._expressions.key(kind, source.scope), match))
        query = Query(tuple(outputs), source.sql, self._where(source, [], 0.8), distinct=distinct)
        return self._limited(query) if self._chance(0.3) else query

    def _windowed(self) -> Query:
        rng = self._rng
        source = self._joins(rng.choice([1, 1, 1, 2]), _MOST_WINDOWED)
        columns = [r for r in source.scope if r.type not in AMBIGUOUS and r.type != "jsonb"]
        chosen = [node(r.type, r.sql) for r in rng.choices(columns, k=2)] if columns else []
        keys = chosen if self._chance(0.3) else []
        outputs = [Output(column, is_key=bool(keys)) for column in chosen]
        outputs += [Output(call) for call in self._window_calls(source, keys)]
        distinct = self._chance(0.15)
        if distinct:
            outputs = [replace(o, match=match_of_representative(o.value.kind)) for o in outputs]
        query = Query(tuple(outputs), source.sql, self._where(source, [], 0.3), distinct=distinct)
        return self._limited(query) if self._chance(0.2) else query

    def _groups(self) -> Query:
        rng = self._rng
        source = self._source()
        grouping = rng.choice(_GROUPINGS)

        # Before version 18 PostgreSQL does not sort by a constant key that some sets make null.
        limited = grouping == "{}" and self._chance(0.3)
        kinds = [reference.type for reference in source.scope if reference.type != "jsonb"]
        outputs = [
            Output(self._expressions.key(kind, source.scope), match_of_representative(kind), True)
            for kind in rng.choices(kinds, k=rng.choice([0, 1, 1, 1, 2, 2, 3]))
        ]
        outputs += [
            self._expressions.aggregate(source.scope, Match.EQUAL if limited else Match.CLOSE)
            for _ in range(rng.randint(1, 4))
        ]
        if self._chance(0.2):
            lists = range(rng.choice([1, 1, 2, 3]))
            outputs += [self._expressions.list_aggregate(source.scope) for _ in lists]
        if self._chance(0.25):
            scope = self._aggregates(source)
            outputs.append(Output(self._expressions.value(scope[0].type, scope, rng.randint(1, 2))))
        columns = [o.value for o in outputs if o.is_key and len(o.value.parts) == 1]
        if columns and isinstance(columns[0].parts[0], str) and self._chance(0.2):
            outputs.append(Output(node("int4", f"grouping({columns[0]})")))
        where = self._where(source, [], 0.5)
        query = Query(tuple(outputs), source.sql, where, grouping, self._having(source))
        return self._limited(query) if limited else query
