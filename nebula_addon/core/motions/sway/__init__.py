"""Hair, tails and antennae: chains of bones that hang and swing under local gravity."""
