"""Scenes, characters and measurements that the tests share."""
