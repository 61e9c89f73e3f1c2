"""The check of the schemas sees each sort of loss, and nothing else."""

import unittest

from schemas import losses

RELEASED = """
kind: CustomResourceDefinition
spec:
  group: sql.stowage.m.crossplane.io
  names: {kind: User}
  versions:
  - name: v1beta1
    served: true
    schema:
      openAPIV3Schema:
        properties:
          flags: {items: {properties: {state: {enum: [ON, OFF]}}}}
          labels: {additionalProperties: {type: string}}
"""


class Losses(unittest.TestCase):
    def test_each_edit(self) -> None:
        for old, new, expected in [
            ("state:", "mode:", ["flags[].state is gone"]),
            ("ON, OFF", "OFF", ["flags[].state has lost the value ON"]),
            ("type: string", "type: integer", ["labels[*] has changed its type to integer"]),
            ("type: string", "enum: [a]", ["labels[*] now takes only listed values"]),
            ("name: v1beta1", "name: v1", ["the kind is gone"]),
            ("served: true", "served: false", ["the kind is gone"]),
            ("ON, OFF", "ON, OFF, AUTO", []),
            ("enum: [ON, OFF]", "", []),
            ("state:", "mode: {}, state:", []),
        ]:
            with self.subTest(old=old, new=new):
                found = losses(RELEASED, RELEASED.replace(old, new))
                self.assertEqual([loss.partition(": ")[2] for loss in found], expected)

    def test_the_names_of_a_managed_kind_or_a_composite_are_frozen(self) -> None:
        for released, count in [
            (RELEASED.replace("kind: User", "kind: User, categories: [managed]"), 1),
            (RELEASED.replace("CustomResource", "CompositeResource"), 1),
            (RELEASED, 0),
        ]:
            current = released.replace("kind: User", "kind: User, singular: us")
            self.assertEqual((len(losses(released, current)), losses(released, released)), (count, []))

    def test_a_release_with_nothing_to_compare_fails(self) -> None:
        self.assertTrue(losses("kind: Composition", RELEASED))
