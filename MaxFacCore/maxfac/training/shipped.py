"""The commands that make each shipped model from the public data. DATA, WORK and MODEL stand for folders."""

_HEADS = [
    "simulate --data DATA -o WORK/heads --count 330",
    "train mandible --data DATA --cases WORK/heads -o WORK/base --network locator --real-share 0.6 --steps 7000",
    "train mandible --cases WORK/heads -o WORK/base --network saseg --steps 6000",
    "label-heads --data DATA -o WORK/heads --model WORK/base",
]
RECIPES = {
    "mandible": [
        *_HEADS,
        "train mandible --data DATA --cases WORK/heads -o MODEL --network locator --real-share 0.65 --steps 1500 "
        "--rate 0.0012 --start WORK/base/locator.safetensors",
        "train mandible --cases WORK/heads -o MODEL --network saseg --real-share 0.13 --steps 6500 --rate 0.002 "
        "--start WORK/base/saseg.safetensors",
    ],
    "bone": [*_HEADS, "train bone --cases WORK/heads -o MODEL --real-share 0.27 --steps 12500"],
    "fibula": [
        "train fibula --data DATA -o WORK/base --network fine --steps 12500",
        "train fibula --data DATA -o MODEL --network fine --steps 1200 --rate 0.0008 --real-share 0.4 "
        "--start WORK/base/fine.safetensors",
        "train fibula --data DATA -o MODEL --network bilateral --steps 9500 --loss dice+bce "
        "--start WORK/base/fine.safetensors",
        "train fibula --data DATA -o MODEL --network unilateral --steps 1100 --loss dice+bce "
        "--start MODEL/bilateral.safetensors",
    ],
    "ecr": [
        "train ecr --data DATA -o WORK/narrow --network locator --real-share 0.05 --steps 5500",
        "train ecr --data DATA -o WORK/narrow --network lesion --steps 12700",
        "train ecr --data DATA -o MODEL --network locator --preset wide --real-share 0.05 --steps 4200 --seed 4 "
        "--start WORK/narrow/locator.safetensors",
        "train ecr --data DATA -o MODEL --network lesion --preset wide --rate 0.004 --steps 15000 --seed 3 "
        "--start WORK/narrow/lesion.safetensors",
        "simulate --teeth --data DATA -o WORK/teeth --count 16",
        "train ecr --cases WORK/teeth -o MODEL --network svm",
    ],
}
