"""The leg CT simulator.

Shapes are left legs in the *leg frame*: LPS millimetres, with the tibia's axis as z and the ankle joint at the origin.
"""
