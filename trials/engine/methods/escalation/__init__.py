"""The rules that choose levels under the objective `mtd`, and the methods that exist only there."""
