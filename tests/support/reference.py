"""A plain interpreter that runs one agent at a time, from docs/brains.md: the column interpreter's yardstick.

It shares the parsed `Scene` and the random draws with the core, and no logic. Its agents are emitted at
points and stand still, at 24 frames a second. It knows no targets, clips, noise or spawning.
"""

import ast
import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from hanibal.sim_core.base.values import Range, Type
from support import reference_functions as plain
from support.reference_functions import Fault, draw, finite, site_key
from support.reference_language import Run, parse

_BODY = {  # default, least, most
    "speed": (1.34, 0, 100),
    "radius": (0.2, 0.001, 20),
    "max_speed": (12.0, 0, 100),
    "max_acceleration": (4.0, 0.01, 1000),
    "turn_rate": (270.0, 1, 100_000),
    "haste": (1.0, 0.05, 10),
    "personal_space": (1.0, 0, 10),
}


class Entity:
    def __init__(self, name, key, position, heading, groups, declared):
        self.name, self.key, self.position, self.groups, self.declared = name, key, position, groups, declared
        self.heading = (heading + math.pi) % math.tau - math.pi
        self.now, self.stack, self.holder, self.perform = {}, [], None, []
        self.before, self.path_before, self.ticks_before = {}, [], 0  # what the others see

    @property
    def path(self):
        return "/".join(level.state.name for level in self.stack)

    def set(self, name, value):
        if name in _BODY and "agents" in self.groups and not _BODY[name][1] <= value <= _BODY[name][2]:
            raise Fault(f"{name} cannot be {value}")
        self.now[name] = value


class State:
    def __init__(self, brain, written, types):
        def code(text, part):
            return parse(text, (brain.name, written.name, part), types)

        self.brain, self.name, self.calls, self.stop = brain.name, written.name, written.brain, written.stop
        self.enter, self.perform, self.leave = (
            code(getattr(written, part), part) for part in ("enter", "perform", "leave")
        )
        self.ways = []
        for number, way in enumerate(written.transitions, start=1):
            part = f"transition {number}"
            conditions = [
                code(text, f"{part}, condition {count}" if count > 1 else part)[0].value
                for count, text in enumerate(way.when, start=1)
            ]
            site, do = site_key(brain.name, written.name, number), code(way.do, f"{part}, do")
            self.ways.append(Way(way.to, way.priority, way.interrupt, conditions, do, site))
        self.ways.sort(key=lambda way: -way.priority)
        self.interrupts = [way for way in self.ways if way.interrupt]


@dataclass(slots=True)
class Way:
    to: str
    priority: float
    interrupt: bool
    conditions: list
    do: list
    site: int


@dataclass(slots=True)
class Level:
    state: State
    ticks: int = 0


class Reference:
    """Call `give_birth`, look at the frame, and call `think`. Either may raise a `Fault`."""

    def __init__(self, scene):
        self._scene, self.tick = scene, round(-24 * scene.preroll)
        self.events = Counter()  # so that tests can tell what their cases have reached
        declared = [each.properties for each in (*scene.entities, scene.world, *scene.brains.values())]
        declared += [brain.shared for brain in scene.brains.values()]
        types = {name: each.type.value for properties in declared for name, each in properties.items()}
        self._states = {
            (brain.name, state.name): State(brain, state, types)
            for brain in scene.brains.values()
            for state in brain.states
        }
        self.fixtures, self.agents, self.leavers = [], [], set()
        for each in (*scene.entities, scene.world):
            self._add_fixture(each.name, each.position, each.heading, each.groups, each.properties)
            self.fixtures[-1].perform = parse(each.perform, (), types)
        for brain in scene.brains.values():
            self._add_fixture(brain.name, (0.0, 0.0, 0.0), 0.0, (), brain.shared)
        self.named = {fixture.name: fixture for fixture in self.fixtures}
        for fixture in self.fixtures:
            self._fill(fixture, {})

    def give_birth(self):
        scene, newborn = self._scene, []
        for emitter in scene.emitters:
            start = -24 * scene.preroll if emitter.start_frame is None else emitter.start_frame - 1
            if round(start) == self.tick:
                newborn += [(agent, emitter.brain) for agent in self._emitted(emitter)]
        if newborn:
            self.agents += [agent for agent, _ in newborn]
            self._begin()
            for agent, brain in newborn:
                self._guarded(self._enter, agent, brain, scene.brains[brain].start)
            self._deliver()

    def think(self):
        for fixture in self.fixtures:
            fixture.ticks_before += 1
        for agent in self.agents:
            for level in agent.stack:
                level.ticks += 1
        self._begin()
        # Backwards, unlike the core: the order must not matter.
        for agent in reversed(self.agents):
            self._guarded(self._think, agent)
        for fixture in reversed(self.fixtures):
            self._guarded(Run(self, fixture, None, fixture.ticks_before).execute, fixture.perform)
        self._deliver()
        if self.leavers:
            self._remove_leavers()
        self.tick += 1

    def entity(self, value):
        return self.named[value] if type(value) is str else value

    def fitted(self, owner, name, value):
        """As this property holds it."""
        if type(value) is float:
            return value
        declared = owner.declared[name]
        if declared.choices and value not in declared.choices:
            raise Fault(f"{name} cannot be {value}")
        if declared.type is Type.ENTITY:
            return self.entity(value)
        return bool(value) if declared.type is Type.BOOLEAN else value

    def send(self, writer, owner, name, operation, value):
        if name not in owner.now:
            raise Fault(f"it has no {name}")
        assigned, factors, terms = self._letters[owner, name]
        if operation is None:
            assigned[writer] = self.fitted(owner, name, value)
        elif operation in (ast.Mult, ast.Div):
            factors.append(value if operation is ast.Mult else finite(1 / value))
        else:
            terms.append(value if operation is ast.Add else plain.multiply(value, -1.0))

    def _add_fixture(self, name, position, heading, groups, declared):
        key = site_key(self._scene.seed, name)
        self.fixtures.append(Entity(name, key, position, heading, groups, declared))

    def _emitted(self, emitter):
        declared, family = {}, [self._scene.brains[emitter.brain]]
        for brain in family:
            declared = {**brain.properties, **declared}
            family += [self._scene.brains[state.brain] for state in brain.states if state.brain]
        groups, key = {"agents", emitter.name, *emitter.groups}, site_key(self._scene.seed, emitter.id)
        heading = -math.pi / 2 if emitter.heading is None else emitter.heading
        for number, point in enumerate(emitter.shape.points.tolist()):
            name = (emitter.name, number)
            agent = Entity(name, plain.numbered_key(key, number), tuple(point), heading, groups, declared)
            agent.now = {name: default for name, (default, _, _) in _BODY.items()}
            self._fill(agent, emitter.properties)
            yield agent

    def _fill(self, entity, own_values):
        for name, declared in entity.declared.items():
            value = own_values.get(name, declared.default)
            if isinstance(value, Range):
                value = value.min + (value.max - value.min) * draw(entity.key, "property", name)
            entity.now[name] = self.named.get(value) if declared.type is Type.ENTITY else value

    def _guarded(self, action, *arguments):
        try:
            action(*arguments)
        except (ArithmeticError, ValueError) as error:
            raise Fault(str(error)) from error

    def _think(self, agent):
        stack = agent.stack
        for level in stack:
            self._run(agent, level, level.state.perform)
        for depth, level in enumerate(stack):
            if self._follow(agent, depth, level.state.interrupts if level.state.calls else level.state.ways):
                self.events["interrupt" if level.state.calls else "transition"] += 1
                break
        for depth in range(len(stack) - 1, 0, -1):
            if depth < len(stack) and stack[depth].state.stop:
                has_returned = self._follow(agent, depth - 1, stack[depth - 1].state.ways)
                self.events["return" if has_returned else "waiting to return"] += 1

    def _follow(self, agent, depth, ways):
        level, holding = agent.stack[depth], []
        run = Run(self, agent, level.state.brain, level.ticks)
        for way in ways:
            if holding and way.priority < holding[0].priority:
                break
            for condition in way.conditions:
                if not run.value(condition):
                    break
            else:
                holding.append(way)
        if not holding:
            return False
        way = max(holding, key=lambda way: run.random(way.site))
        self.events["tie"] += len(holding) > 1
        while len(agent.stack) > depth:
            left = agent.stack.pop()
            self._run(agent, left, left.state.leave)
        self._run(agent, level, way.do)
        self._enter(agent, level.state.brain, way.to)
        return True

    def _enter(self, agent, brain, name):
        level = Level(self._states[brain, name])
        agent.stack.append(level)
        self._run(agent, level, level.state.enter)
        if called := level.state.calls:
            self._enter(agent, called, self._scene.brains[called].start)

    def _run(self, agent, level, statements):
        if statements:
            Run(self, agent, level.state.brain, level.ticks).execute(statements)

    def _begin(self):
        self.present = self.fixtures + self.agents
        for entity in self.present:
            entity.before = entity.now.copy()
            if entity.stack:
                entity.path_before = [level.state.name for level in entity.stack]
                entity.ticks_before = entity.stack[-1].ticks
        self._letters = defaultdict(lambda: ({}, [], []))
        self.bids, self.releases = [], set()

    def _deliver(self):
        for (owner, name), (assigned, factors, terms) in self._letters.items():
            if assigned:
                kind = owner.declared[name].type.value if name in owner.declared else "number"
                column = name if kind == "number" else f"{name}:{kind}"
                lots = {writer: draw(writer.key, "write", column, self.tick) for writer in assigned}
                owner.set(name, assigned[max(lots, key=lots.get)])
                self.events["contested assignment"] += len(set(assigned.values())) > 1
            if factors:
                value = owner.now[name]
                for factor in sorted(factors):
                    value = plain.multiply(value, factor)
                owner.set(name, finite(value))
            if terms:
                if type(terms[0]) is float:
                    total = plain.added_up(sorted(terms))
                else:
                    total = tuple(plain.added_up(sorted(parts)) for parts in zip(*terms, strict=True))
                owner.set(name, finite(plain.add(owner.now[name], total)))
        self._settle_claims()

    def _settle_claims(self):
        for holder, what in self.releases:
            if what and what.holder is holder:
                what.holder = None
                self.events["release"] += 1
        offers = defaultdict(dict)
        for bidder, what in self.bids:
            if what.holder is None and (bidder, what) not in self.releases:
                distance = plain.length(plain.subtract(what.position, bidder.position))
                offers[what][bidder] = (-distance, draw(bidder.key, "claim", self.tick))
        for what, merits in offers.items():
            what.holder = max(merits, key=merits.get)
            self.events["contested claim"] += len(merits) > 1

    def _remove_leavers(self):
        self.events["removal"] += 1
        self.agents = [agent for agent in self.agents if agent not in self.leavers]
        for entity in self.fixtures + self.agents:
            entity.now = {name: None if each in self.leavers else each for name, each in entity.now.items()}
            entity.holder = None if entity.holder in self.leavers else entity.holder
        self.leavers = set()
